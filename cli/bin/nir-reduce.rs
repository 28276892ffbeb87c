//! The `nir-reduce` command.

fn main() -> std::process::ExitCode {
    nir_opt::tool::reduce_main(nir_passes::Registry::new())
}
