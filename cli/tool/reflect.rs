//! A module's interface as JSON.

use nir::reflect::{Binding, EntryPoint, Extent, Resource, SpecConstant, Varying};
use nir::{Class, Known, Module, Type};
use serde_json::{Value as Json, json};

pub(super) fn to_json(module: &Module) -> String {
    let reflection = module.reflect();
    let json = json!({
        "entry_points": reflection.entry_points.iter().map(|entry| entry_point(module, entry)).collect::<Json>(),
        "spec_constants": reflection.spec_constants.iter().map(spec_constant).collect::<Json>(),
    });
    format!("{json:#}\n")
}

fn entry_point(module: &Module, entry: &EntryPoint) -> Json {
    let varying = |varying: &Varying| {
        resource(module, &varying.resource, json!({ "location": varying.location, "builtin": varying.builtin }))
    };
    let binding = |Binding { resource: own, set, binding, kind, count, .. }: &Binding| {
        resource(module, own, json!({ "set": set, "binding": binding, "kind": kind.name(), "count": extent(*count) }))
    };
    json!({
        "name": entry.name,
        "stage": entry.stage.name(),
        "work_group_size": entry.work_group_size.map(|size| size.map(extent)),
        "inputs": entry.inputs.iter().map(varying).collect::<Json>(),
        "outputs": entry.outputs.iter().map(varying).collect::<Json>(),
        "bindings": entry.bindings.iter().map(binding).collect::<Json>(),
        "push_constants": entry.push_constants.iter().map(|own| resource(module, own, json!({}))).collect::<Json>(),
    })
}

/// Adds what every variable has to an object.
fn resource(module: &Module, resource: &Resource, mut object: Json) -> Json {
    let ty = module[resource.variable].ty();
    object["name"] = json!(resource.name);
    object["type"] = json!(module.type_name(ty).to_string());
    object["used"] = json!(resource.is_used);
    if let Type::Struct(id) = module.ty(ty) {
        let member = |member: &nir::Member| {
            let (name, offset) = (member.name.map(|name| &module[name]), module[member.attrs].number(Known::Offset));
            json!({ "name": name, "type": module.type_name(member.ty).to_string(), "offset": offset })
        };
        object["members"] = module[id].members.iter().map(member).collect();
    }
    object
}

fn extent(extent: Extent) -> Json {
    json!({ "value": extent.value, "spec_id": extent.spec_id })
}

fn spec_constant(spec: &SpecConstant) -> Json {
    let (scalar, bits) = (spec.default.shape().scalar(), spec.default.get(0).unwrap_or(0));
    let default = match scalar.class() {
        Class::Bool => json!(bits != 0),
        Class::Sint => json!(scalar.sign_extend(bits)),
        Class::Float => json!(scalar.decode_float(bits)),
        _ => json!(bits),
    };
    json!({ "name": spec.name, "id": spec.id, "type": scalar.name(), "default": default })
}
