//! Changes to a module's interface and debug information, made on its words before they are read.

use nir::{AluOp, Body, Class, Lanes, Module, Op as IrOp, Scalar, SpecKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ReadError;
use crate::binary::{Id, Instruction, instructions, split_string};
use crate::grammar::{Decoration, HEADER_WORDS, Op};
use crate::mapping::{DEBUG_SET_PREFIX, NON_SEMANTIC_PREFIX};

/// What [`read_with`](crate::read_with) changes on the way in. The default is nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edits {
    /// Drops names, sources, lines and the debug information sets. `DebugPrintf` stays.
    pub strip_debug: bool,
    /// Drops every non-semantic instruction, and the decorations that only describe the HLSL source.
    pub strip_non_semantic: bool,
    /// New defaults by specialization id, such as `true`, `-3`, `0xff` or `1.5`. An id that is absent is ignored.
    pub spec_defaults: Vec<(u32, String)>,
    /// Evaluates the specialization expressions whose operands are all constants.
    pub fold_specs: bool,
}

#[derive(Default)]
struct Editor {
    /// The instruction sets that go, and the results of their instructions.
    dropped: FxHashSet<Id>,
    defaults: FxHashMap<Id, usize>,
    scalars: FxHashMap<Id, Scalar>,
    keeps_non_semantic: bool,
    keeps_string_decoration: bool,
}

impl Edits {
    /// The words of a module, whose header has been checked, with all but `fold_specs` done.
    pub(crate) fn apply(&self, words: &[u32]) -> Result<Vec<u32>, ReadError> {
        let (mut editor, mut kept) = (Editor::default(), Vec::new());
        for inst in instructions(words, HEADER_WORDS) {
            let inst = inst?;
            if editor.keeps(self, inst) {
                kept.push(inst);
            }
        }
        let mut edited = words[..HEADER_WORDS].to_vec();
        for inst in kept.into_iter().filter(|&inst| inst.op != Op::Extension || editor.needs_extension(self, inst)) {
            let start = edited.len();
            edited.extend(&words[inst.at..inst.end]);
            if matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse) {
                editor.specialize(self, inst, &mut edited[start..])?;
            }
        }
        Ok(edited)
    }
}

fn name(inst: Instruction) -> String {
    split_string(inst.operands).map(|(name, _)| name).unwrap_or_default()
}

impl Editor {
    fn keeps(&mut self, edits: &Edits, inst: Instruction) -> bool {
        match (inst.op, inst.operands) {
            (Op::Name | Op::MemberName | Op::Line | Op::NoLine | Op::ModuleProcessed, _)
            | (Op::Source | Op::SourceContinued | Op::SourceExtension, _) => !edits.strip_debug,
            (Op::ExtInstImport, _) => {
                let name = name(inst);
                let is_non_semantic = name.starts_with(NON_SEMANTIC_PREFIX);
                let goes = (edits.strip_non_semantic && is_non_semantic)
                    || (edits.strip_debug && name.starts_with(DEBUG_SET_PREFIX));
                self.keeps_non_semantic |= is_non_semantic && !goes;
                self.drop_if(goes, inst.id)
            }
            (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, [set, _, ids @ ..]) => {
                self.drop_if(ids.iter().chain([set]).any(|id| self.dropped.contains(id)), inst.id)
            }
            (Op::Decorate, &[target, Decoration::SpecId, id]) => {
                self.defaults.extend(edits.spec_defaults.iter().rposition(|new| new.0 == id).map(|at| (target, at)));
                true
            }
            (Op::GroupDecorate, [group, targets @ ..]) if let Some(&at) = self.defaults.get(group) => {
                self.defaults.extend(targets.iter().map(|&target| (target, at)));
                true
            }
            (Op::DecorateId | Op::DecorateString, &[_, decoration, ..])
            | (Op::MemberDecorateString, &[_, _, decoration, ..]) => {
                let describes_source = matches!(
                    decoration,
                    Decoration::UserSemantic | Decoration::UserTypeGOOGLE | Decoration::CounterBuffer
                );
                let stays = !(edits.strip_non_semantic && describes_source);
                self.keeps_string_decoration |= stays && inst.op != Op::DecorateId;
                stays
            }
            (Op::TypeInt, &[bits, signed]) => {
                self.declare(inst.id, if signed == 0 { Class::Uint } else { Class::Sint }, bits)
            }
            (Op::TypeFloat, &[bits]) => self.declare(inst.id, Class::Float, bits),
            _ => true,
        }
    }

    fn drop_if(&mut self, goes: bool, id: Id) -> bool {
        self.dropped.extend(goes.then_some(id));
        !goes
    }

    fn declare(&mut self, ty: Id, class: Class, bits: u32) -> bool {
        self.scalars.extend(Scalar::new(class, bits).map(|scalar| (ty, scalar)));
        true
    }

    fn needs_extension(&self, edits: &Edits, inst: Instruction) -> bool {
        match name(inst).as_str() {
            "SPV_KHR_non_semantic_info" | "SPV_KHR_relaxed_extended_instruction" => {
                self.keeps_non_semantic || !(edits.strip_debug || edits.strip_non_semantic)
            }
            "SPV_GOOGLE_hlsl_functionality1" | "SPV_GOOGLE_user_type" => !edits.strip_non_semantic,
            "SPV_GOOGLE_decorate_string" => self.keeps_string_decoration || !edits.strip_non_semantic,
            _ => true,
        }
    }

    /// Rewrites the words of a specialization constant.
    fn specialize(&self, edits: &Edits, inst: Instruction, words: &mut [u32]) -> Result<(), ReadError> {
        let mut op = inst.op;
        if let Some((id, text)) = self.defaults.get(&inst.id).map(|&at| &edits.spec_defaults[at]) {
            let scalar = if op == Op::SpecConstant { self.scalars.get(&inst.ty).copied() } else { Some(Scalar::Bool) };
            let scalar =
                scalar.ok_or_else(|| inst.error(format!("the type of specialization constant {id} cannot be set")))?;
            let bits = parse(scalar, text);
            let bits = bits.ok_or_else(|| {
                inst.error(format!("`{text}` does not fit specialization constant {id}, of type {scalar}"))
            })?;
            words[3..].iter_mut().zip([bits as u32, (bits >> 32) as u32]).for_each(|(word, new)| *word = new);
            if scalar == Scalar::Bool {
                op = if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue };
            }
        }
        words[0] = (words.len() as u32) << 16 | op as u32;
        Ok(())
    }
}

/// The bits of a literal, if it fits. Hexadecimal gives an integer's bits whatever its sign.
fn parse(scalar: Scalar, text: &str) -> Option<u64> {
    let bits = match (scalar.class(), text.strip_prefix("0x").or(text.strip_prefix("0X"))) {
        (Class::Bool, _) => text.parse::<bool>().ok()?.into(),
        (Class::Float, _) => {
            let value = if scalar == Scalar::F32 { text.parse::<f32>().ok()?.into() } else { text.parse().ok()? };
            Some(scalar.encode_float(value)).filter(|&bits| scalar.decode_float(bits).is_finite())?
        }
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?,
        (Class::Sint, None) => {
            let value = text.parse::<i64>().ok()?;
            Some(value as u64 & scalar.mask()).filter(|&bits| scalar.sign_extend(bits) == value)?
        }
        (_, None) => text.parse().ok()?,
    };
    (bits <= scalar.mask()).then_some(bits)
}

/// The value of a specialization expression whose operands are all constants.
pub(crate) fn fold(module: &mut Module, expression: &SpecKind) -> Option<Value> {
    let SpecKind::Expr(data, srcs) = expression else { return None };
    let IrOp::Alu(op) = data.op else { return None };
    // A module that can only store narrow scalars may not have constants of them.
    let is_narrow = data.ty.shape().is_some_and(|shape| matches!(shape.scalar().bits(), 8 | 16));
    if is_narrow || !srcs.iter().all(|src| src.value.is_const()) {
        return None;
    }
    Body::new(&[]).check_types(module, data, srcs).ok()?;
    let inputs: Option<Vec<Lanes>> = srcs.iter().map(|&src| Some(module.lanes(src.value)?.modified(src))).collect();
    match (op, inputs.zip(data.ty.shape())) {
        (_, Some((inputs, shape))) => {
            Some(op.evaluate(&inputs, shape)).filter(Lanes::is_defined).map(|lanes| module.numeric(&lanes))
        }
        (AluOp::Construct, None) if module.element_count(data.ty).is_some() => {
            Some(module.composite(data.ty, &srcs.iter().map(|src| src.value).collect::<Vec<_>>()))
        }
        (AluOp::Extract, None) => srcs[1..]
            .iter()
            .try_fold(srcs[0].value, |whole, &index| module.const_element(whole, module.const_index(index)?)),
        _ => None,
    }
}
