//! Passes that take out of the IR what a target cannot say.

mod expand_modifiers;
mod legalize_exits;
mod load_textures;

pub use expand_modifiers::expand_modifiers;
pub use legalize_exits::legalize_exits;
pub use load_textures::load_textures;
