//! The text format: what prints, what parses, and what errors say.

use std::fs;
use std::path::Path;

use nir::text::{parse, print};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

/// The name and text of each `.nir` file in a folder.
fn fixtures(folder: &str) -> Vec<(String, String)> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let names = entries.filter_map(|entry| Some(entry.unwrap().file_name().to_str()?.strip_suffix(".nir")?.to_owned()));
    let mut all: Vec<_> = names.map(|name| (name.clone(), read(&format!("{folder}/{name}.nir")))).collect();
    all.sort();
    assert!(!all.is_empty());
    all
}

/// Prints a module, and checks that the text is a fixed point.
fn printed(module: &nir::Module) -> String {
    let text = print(module);
    assert_eq!(print(&parse(&text, "printed.nir").unwrap()), text);
    text
}

#[test]
fn fixtures_print_to_a_fixed_point() {
    for (name, source) in fixtures("fixtures/text") {
        insta::assert_snapshot!(name.as_str(), printed(&parse(&source, &name).unwrap()), &name);
    }
}

#[test]
fn the_manual_s_examples_parse() {
    let manual = read("docs/text-format.md");
    let examples: Vec<&str> = manual.split("```").filter_map(|part| part.strip_prefix("nir")).collect();
    assert_eq!(examples.len(), 3);
    for example in examples {
        printed(&parse(example, "text-format.md").unwrap());
    }
}
