//! Atomics on an image that raw HLSL output keeps in a local.

use nir::{Body, Deref, InstId, Intrinsic, Mode, Module, Value};

use crate::util::{SHAPE, emit, given_by, pointee};
use crate::{Context, Outcome, PassResult};

/// Makes each `texel_pointer` name the image's own variable.
///
/// It takes the image's address, which keeps a local from being promoted. So it first gets a local of its own, which
/// starts as a copy. Once other passes have traced that copy to a load, the address that was loaded from replaces it.
pub fn trace_texel_pointers(body: &mut Body, cx: &mut Context) -> PassResult {
    let mut changed = false;
    for inst in body.all_insts() {
        if body[inst].op == Intrinsic::TexelPointer.into()
            && let Some(image) = better_image(body, cx.module, inst)
        {
            body.set_src(inst, 0, image);
            changed = true;
        }
    }
    Ok(Outcome::changed_if(changed, SHAPE))
}

fn better_image(body: &mut Body, module: &mut Module, inst: InstId) -> Option<Value> {
    let is_handle =
        |pointer| module.as_pointer(body.type_of(module, pointer)).is_some_and(|it| it.mode == Mode::Handle);
    let image = Some(body.srcs(inst)[0].value).filter(|&image| !is_handle(image))?;
    let is_only_addressed = |&local: &InstId| body.uses(local).all(|found| body[found.user].op == body[inst].op);
    if let Some(local) = given_by(body, image, Deref::Local).filter(is_only_addressed) {
        return body.as_load(body.srcs(local).first()?.value).filter(|&source| is_handle(source));
    }
    let ty = pointee(module, body.type_of(module, image));
    let copy = emit(body, inst, Intrinsic::Load, ty, &[image]);
    Some(emit(body, inst, Deref::Local, module.pointer_type(Mode::Function, ty), &[copy.into()]).into())
}
