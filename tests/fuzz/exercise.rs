//! What must hold for any bytes at all.

use std::sync::LazyLock;

use nir_opt::nir::interpret::{Setup, run};
use nir_opt::nir::{text, validate};
use nir_opt::{Optimizer, Options};

static OPTIMIZER: LazyLock<Optimizer> = LazyLock::new(|| Optimizer::new(&Options::for_speed()).unwrap());

/// Takes the bytes through every stage, and tells whether they were accepted. Nothing may panic.
pub fn exercise(bytes: &[u8]) -> bool {
    let Ok(mut module) = OPTIMIZER.read(bytes, "input") else { return false };
    text::parse(&text::print(&module), "printed").unwrap_or_else(|error| panic!("{error}"));
    let mut setup = Setup::seeded(2);
    setup.step_limit = 2000;
    _ = run(&module, &setup);
    OPTIMIZER.run(&mut module).unwrap();
    validate(&module).unwrap();
    // SPIR-V cannot say all that text can, so the writer may refuse.
    _ = OPTIMIZER.write(&mut module);
    true
}
