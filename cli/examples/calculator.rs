//! A whole front end: compiles a formula in `x` to a compute shader, optimizes it and runs it.
//!
//! `cargo run --example calculator -- '(x + 1) * (x + 1) - 2 * 3'`

use std::error::Error;
use std::iter::Peekable;

use nir_opt::nir::interpret::{Data, Setup, run};
use nir_opt::nir::{self, AluOp, Builder, Mode, Module, TypeId, Value};
use nir_opt::{Optimizer, Options};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The operators of each level of precedence, loosest first.
const LEVELS: [[(char, AluOp); 2]; 2] =
    [[('+', AluOp::Fadd), ('-', AluOp::Fsub)], [('*', AluOp::Fmul), ('/', AluOp::Fdiv)]];

fn expression(
    b: &mut Builder,
    text: &mut Peekable<impl Iterator<Item = char>>,
    x: Value,
    level: usize,
) -> Fallible<Value> {
    let Some(operators) = LEVELS.get(level) else { return atom(b, text, x) };
    let mut value = expression(b, text, x, level + 1)?;
    while let Some(&(_, op)) = operators.iter().find(|(sign, _)| text.next_if_eq(sign).is_some()) {
        let right = expression(b, text, x, level + 1)?;
        value = b.alu(op, (value, right))?;
    }
    Ok(value)
}

fn atom(b: &mut Builder, text: &mut Peekable<impl Iterator<Item = char>>, x: Value) -> Fallible<Value> {
    if text.next_if_eq(&'x').is_some() {
        return Ok(x);
    }
    if text.next_if_eq(&'(').is_some() {
        let inner = expression(b, text, x, 0)?;
        return Ok(text.next_if_eq(&')').map(|_| inner).ok_or("expected `)`")?);
    }
    let digits: String = std::iter::from_fn(|| text.next_if(|&c| c.is_ascii_digit() || c == '.')).collect();
    Ok(b.module.f32(digits.parse().map_err(|_| "expected a number, `x` or `(`")?))
}

/// A kernel that replaces the one float of a buffer with the formula's value.
fn compile(formula: &str) -> Fallible<Module> {
    let mut module = Module::new();
    let block = module.block_type("Cell", &[("x", TypeId::F32, 0)])?;
    let buffer = module.add_binding("data", Mode::Storage, block, 0, 0);
    let kernel = module.add_kernel("main", [1; 3]);
    module.try_build(kernel, |b, _| -> Fallible<()> {
        let cell = b.element(buffer, [0])?;
        let (x, mut text) = (b.load(cell)?, formula.chars().filter(|c| !c.is_whitespace()).peekable());
        let result = expression(b, &mut text, x, 0)?;
        text.next().map_or(Ok(()), |stray| Err(format!("unexpected `{stray}`")))?;
        Ok(b.store(cell, result)?)
    })?;
    Optimizer::new(&Options::default())?.run(&mut module)?;
    Ok(module)
}

fn buffer(x: f64) -> (String, Data) {
    ("data".into(), Data::Record(vec![("x".into(), Data::Float(x))]))
}

fn execute(module: &Module, x: f64) -> Fallible<Vec<(String, Data)>> {
    let mut setup = Setup::seeded(0);
    setup.groups = [1; 3];
    setup.inputs.shared.push(buffer(x));
    Ok(run(module, &setup)?.outputs().shared)
}

fn main() -> Fallible<()> {
    let module = compile(&std::env::args().nth(1).ok_or("give a formula, such as 'x * (2 + 3)'")?)?;
    println!("{}at x = 3: {:?}", nir::text::print(&module), execute(&module, 3.0)?);
    Ok(())
}

#[test]
fn a_formula_is_optimized_and_runs() -> Fallible<()> {
    let mut module = compile("(x + 1) * (x + 1) - 2 * 3")?;
    assert_eq!(nir::text::print(&module).matches(", 1.0").count(), 1);
    assert_eq!(execute(&module, 3.0)?, [buffer(10.0)]);
    nir_opt::spirv::read(&Optimizer::new(&Options::default())?.write(&mut module)?)?;
    assert_eq!(compile("x + ").unwrap_err().to_string(), "expected a number, `x` or `(`");
    Ok(())
}
