//! Passes that take out of the IR what a target cannot say.

mod expand_modifiers;
mod expand_ops;
mod fold_modifiers;
mod fuse_multiply_add;
mod isolate_phis;
mod legalize_exits;
mod load_textures;
mod scalarize;
mod timestamps;
mod uniforms;

pub use expand_modifiers::expand_modifiers;
pub use expand_ops::expand_ops;
pub use fold_modifiers::fold_modifiers;
pub use fuse_multiply_add::fuse_multiply_add;
pub use isolate_phis::isolate_phis;
pub use legalize_exits::legalize_exits;
pub use load_textures::load_textures;
pub use scalarize::scalarize;
pub use timestamps::lower_timestamps;
pub use uniforms::lower_uniforms;
