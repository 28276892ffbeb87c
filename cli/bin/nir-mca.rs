//! The `nir-mca` command.

fn main() -> std::process::ExitCode {
    nir_opt::tool::mca_main(nir_passes::Registry::new())
}
