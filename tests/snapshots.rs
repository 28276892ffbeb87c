//! Each file of `fixtures/passes/PASS/` is one test; its leading comments name the pipeline.
//!
//! `FIXTURES=dce cargo test --test snapshots` runs one folder, or one file.

#[test]
fn fixtures_match_their_snapshots() {
    let only = std::env::var("FIXTURES").unwrap_or_default();
    nir_passes::assert_fixtures!(format!("fixtures/passes/{only}").trim_end_matches('/'));
}
