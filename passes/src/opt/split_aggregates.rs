//! Splits local structs and arrays into a local for each element.

use std::collections::BTreeMap;

use nir::{Access, AluOp, Body, Deref, InstId, Intrinsic, Mode, Module, Op, Value};
use smallvec::SmallVec;

use crate::util::{SHAPE, Values, emit, emit_store, operands, plain_srcs, pointee};
use crate::{Context, Outcome, PassResult};

/// The most elements that a load or store of the whole is taken apart into.
const MAX_COPIED: usize = 64;

/// Splits each local struct or array that is indexed, and only by constants.
pub fn split_aggregates(body: &mut Body, cx: &mut Context) -> PassResult {
    let (mut pending, mut changed) = (Vec::from_iter(body.unordered_locals()), false);
    while let Some(local) = pending.pop() {
        if let Some(needed) = needed_elements(body, cx.module, local) {
            pending.extend(split(body, cx.module, local, needed).into_values());
            changed = true;
        }
    }
    Ok(Outcome::changed_if(changed, SHAPE))
}

/// The elements that need a local, if splitting is possible and can pay.
fn needed_elements(body: &Body, module: &Module, local: InstId) -> Option<Vec<usize>> {
    let ty = pointee(module, body[local].ty);
    let count = module.element_count(ty).filter(|_| ty.shape().is_none())?;
    let (mut needed, mut is_copied) = (Vec::new(), false);
    for found in body.uses(local) {
        let is_volatile = body.access(module, found.user).contains(Access::VOLATILE);
        match (body[found.user].op, body.srcs(found.user)) {
            _ if found.index != 0 || is_volatile => return None,
            (Op::Deref(Deref::Element), &[_, index, ..]) => {
                needed.push(module.const_index(index).filter(|&at| at < count)?)
            }
            (Op::Intrinsic(Intrinsic::Load | Intrinsic::Store), _) if count <= MAX_COPIED => is_copied = true,
            _ => return None,
        }
    }
    if needed.is_empty() || module[body[local].attrs].access().contains(Access::VOLATILE) {
        return None;
    }
    needed.sort_unstable();
    needed.dedup();
    Some(if is_copied { (0..count).collect() } else { needed })
}

fn split(body: &mut Body, module: &mut Module, local: InstId, needed: Vec<usize>) -> BTreeMap<usize, InstId> {
    let ty = pointee(module, body[local].ty);
    let element_type = |module: &Module, at| module.element_type(ty, Some(at)).unwrap_or(ty);
    let element = |body: &mut Body, module: &mut Module, before, whole: Value, at| {
        module.const_element(whole, at).unwrap_or_else(|| {
            let index = module.u32(at as u32);
            emit(body, before, AluOp::Extract, element_type(module, at), &[whole, index]).into()
        })
    };
    let mut parts = BTreeMap::new();
    for at in needed {
        let init = body.srcs(local).first().copied().map(|init| element(body, module, local, init.value, at));
        let pointer_type = module.pointer_type(Mode::Function, element_type(module, at));
        parts.insert(at, emit(body, local, Deref::Local, pointer_type, init.as_slice()));
    }
    for user in body.uses(local).map(|found| found.user).collect::<SmallVec<[_; 8]>>() {
        let mut srcs = operands(body, user);
        match body[user].op {
            Op::Intrinsic(Intrinsic::Load) => {
                let load = |(&at, &part): (_, &InstId)| {
                    emit(body, user, Intrinsic::Load, element_type(module, at), &[part.into()])
                };
                let loads: Values = parts.iter().map(load).map(Value::from).collect();
                let whole = emit(body, user, AluOp::Construct, ty, &loads);
                body.replace(user, whole.into());
            }
            Op::Intrinsic(Intrinsic::Store) => {
                for (&at, &part) in &parts {
                    let value = element(body, module, user, srcs[1], at);
                    emit_store(body, user, part.into(), value);
                }
                body.remove(user);
            }
            _ => {
                srcs[0] = module.const_index(srcs.remove(1).into()).map_or(srcs[0], |at| parts[&at].into());
                if srcs.len() == 1 && body.type_of(module, srcs[0]) == body[user].ty {
                    body.replace(user, srcs[0]);
                } else {
                    body.set_srcs(user, &plain_srcs(&srcs));
                }
            }
        }
    }
    body.remove(local);
    parts
}
