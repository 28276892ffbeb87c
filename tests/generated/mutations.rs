//! Damaged files are refused or handled, and never make anything panic.

#[path = "../fuzz/exercise.rs"]
mod exercise;

use std::panic;

use fastrand::Rng;

use crate::{generate, generator::pick, seeds, to_spirv};

const MUTANTS: usize = 10;

/// Replaces, removes, repeats or swaps a few items, or cuts the list short.
fn mutate<T: Clone>(rng: &mut Rng, items: &[T], change: impl Fn(&mut Rng, &T) -> T) -> Vec<T> {
    let mut items = items.to_vec();
    for _ in 0..pick(rng, &[1, 1, 1, 2, 5]) {
        let (at, other) = (rng.usize(..items.len()), rng.usize(..items.len()));
        match rng.u8(0..16) {
            0 => items.truncate(at + 1),
            1 if at > 0 => drop(items.remove(at)),
            2 => items.insert(at, items[other].clone()),
            3 => items.swap(at, other),
            _ => items[at] = change(rng, &items[at]),
        }
    }
    items
}

fn try_mutants(mutants_of: impl Fn(u64, &mut Rng) -> Vec<Vec<u8>>) {
    let (mut accepted, mut tried) = (0, 0);
    for seed in seeds() {
        for mutant in mutants_of(seed, &mut Rng::with_seed(seed)) {
            let Ok(is_accepted) = panic::catch_unwind(|| exercise::exercise(&mutant)) else {
                let path = format!("{}/mutant-{seed}", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, mutant).unwrap();
                panic!("a mutant of program {seed} panics; it is kept as {path}");
            };
            (accepted, tried) = (accepted + usize::from(is_accepted), tried + 1);
        }
    }
    println!("{accepted} of {tried} mutants were accepted");
    assert!((1..tried).contains(&accepted));
}

#[test]
fn damaged_spirv_never_panics() {
    try_mutants(|seed, rng| {
        let bytes = to_spirv(&generate(seed), seed).unwrap();
        let change = |rng: &mut Rng, word: &[u8; 4]| {
            let word = u32::from_le_bytes(*word);
            let choices =
                [word.wrapping_add(1), word.wrapping_sub(1), word ^ 1 << rng.u32(..32), rng.u32(..100), u32::MAX];
            pick(rng, &choices).to_le_bytes()
        };
        (0..MUTANTS).map(|_| mutate(rng, bytes.as_chunks().0, change).concat()).collect()
    });
}

#[test]
fn damaged_text_never_panics() {
    try_mutants(|seed, rng| {
        let text = nir::text::print(&generate(seed));
        let mutant = |at| {
            let words: Vec<&str> =
                text.split_inclusive(if at % 3 == 0 { &['\n'][..] } else { &[' ', '\n', ',', '('] }).collect();
            // A word of the same kind is more likely to be accepted.
            let alike = |rng: &mut Rng, old: &&str| {
                let kind = |word: &str| (word.chars().next(), word.chars().last());
                pick(rng, &words.iter().copied().filter(|word| kind(word) == kind(old)).collect::<Vec<_>>())
            };
            mutate(rng, &words, alike).concat().into_bytes()
        };
        (0..MUTANTS).map(mutant).collect()
    });
}
