//! Fuzzes the reader of SPIR-V or the parser of text, whichever the starting corpus is made for.
#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(bytes);
});
