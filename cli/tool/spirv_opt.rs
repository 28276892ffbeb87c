//! Turns the flags that scripts give to `spirv-opt` into ours.

use std::ffi::OsString;

use super::failure::Failure;

pub(super) fn translate(words: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>, Failure> {
    let mut words = words.into_iter();
    let mut ours: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        match word.to_str().unwrap_or_default() {
            "--" => ours.extend([word].into_iter().chain(words.by_ref())),
            "-O" | "--O" => ours.push("--passes=O".into()),
            "-Os" | "--Os" => ours.extend(["--passes=Os".into(), "--for-size".into()]),
            "-O0" => ours.push("--passes=".into()),
            level if level.starts_with("-O") => {
                return Err(Failure::usage(format!("there is no `{level}`; the levels are -O, -Os and -O0")));
            }
            _ => ours.push(word),
        }
    }
    Ok(ours)
}
