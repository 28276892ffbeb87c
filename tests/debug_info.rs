//! Debug information never changes the code that comes out, and what is unknown does not stop the passes.

mod shaders;

use std::collections::HashMap;

use nir::Module;
use nir_opt::{Optimizer, Options};

fn optimized(module: &Module, options: Options) -> Module {
    nir_spirv::read(&Optimizer::new(&options).unwrap().optimize_module(module.clone()).unwrap()).unwrap()
}

fn stripped(mut module: Module) -> String {
    nir_spirv::strip_debug(&mut module);
    nir::text::print(&module)
}

/// Stripping before `-O` gives what stripping after it does.
fn assert_order_is_free(module: &Module, name: &str) {
    let stripped_first = optimized(module, Options::for_speed().strip_debug(true));
    let stripped_last = optimized(&optimized(module, Options::for_speed()), Options::with_passes("").strip_debug(true));
    let again = optimized(&stripped_first, Options::with_passes(""));
    assert_eq!(code(again), code(stripped_last), "{name}");
}

/// The functions, with globals and structs numbered as they are met: debug information changes the order in which
/// glslang declares them.
fn code(module: Module) -> String {
    let (text, mut numbers) = (stripped(module), HashMap::new());
    let functions = text.lines().skip_while(|line| !line.contains("fn @") && !line.starts_with("entry "));
    let lines = functions.map(|line| line.split(" interface(").next().unwrap_or(line));
    let mut renumber = |word: &str| {
        let Some(at) = word.find(['@', '$']) else { return word.to_owned() };
        let rest = word[at + 1..].trim_start_matches(|letter: char| letter.is_ascii_digit());
        let count = numbers.len();
        let number = *numbers.entry(word[at..word.len() - rest.len()].to_owned()).or_insert(count);
        format!("{}{number}{rest}", &word[..=at])
    };
    lines.map(|line| line.split(' ').map(&mut renumber).collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn names_lines_and_scopes_change_no_code() {
    let module = nir::text::parse(include_str!("../fixtures/examples/debug.nir"), "debug.nir").unwrap();
    assert_order_is_free(&module, "debug.nir");
    let kept = nir::text::print(&optimized(&module, Options::for_speed()));
    assert!(!kept.contains("call") && kept.contains(":3:"), "an inlined line is lost:\n{kept}");
    assert!(stripped(optimized(&module, Options::for_speed())).contains("DebugPrintf"));
}

#[test]
fn an_unknown_extension_does_not_stop_the_passes() {
    let header = r#"module [capabilities=(Shader, RayQueryKHR), extensions="SPV_ACME_novelty"]"#;
    let module = nir::text::parse(&format!("{header}\n{}", include_str!("../fixtures/examples/tint.nir")), "a.nir");
    let words = Optimizer::new(&Options::with_passes("")).unwrap().optimize_module(module.unwrap()).unwrap();
    let text = stripped(optimized(&nir_spirv::read(&words).unwrap(), Options::for_speed()));
    assert!(text.contains("SPV_ACME_novelty") && !text.contains("call"), "{text}");
}

#[test]
#[ignore = "needs glslang"]
fn glslang_gives_the_same_code_with_and_without() {
    for name in ["search.comp", "layers.frag"] {
        let source = shaders::fixture("spirv/shaders").join(name);
        let [plain, lines, full] = ["-g0", "-g", "-gVS"].map(|flag| {
            let bytes = shaders::compile(&format!("glslang -V {flag} --target-env vulkan1.2"), &source);
            code(optimized(&nir_spirv::read_bytes(&bytes).unwrap(), Options::for_speed()))
        });
        assert!(plain.contains("store"), "{plain}");
        assert_eq!([&lines, &full], [&plain; 2], "{name}");
    }
}

#[test]
#[ignore = "needs a folder of SPIR-V shaders, named by NIR_SHADERS"]
fn real_shaders_may_be_stripped_before_or_after() {
    for path in shaders::from_environment() {
        assert_order_is_free(&nir_spirv::read_bytes(&std::fs::read(&path).unwrap()).unwrap(), &path.to_string_lossy());
    }
}
