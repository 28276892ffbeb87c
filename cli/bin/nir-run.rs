//! The `nir-run` command.

fn main() -> std::process::ExitCode {
    nir_opt::tool::run_main(nir_passes::Registry::new())
}
