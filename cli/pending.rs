//! Stands where the SPIR-V reader and writer will be.

#[derive(Debug, thiserror::Error)]
#[error("SPIR-V cannot be read yet")]
pub struct ReadError;

#[derive(Debug, thiserror::Error)]
#[error("SPIR-V cannot be written yet")]
pub struct WriteError;

pub fn read(_: &[u32]) -> Result<nir::Module, ReadError> {
    Err(ReadError)
}

pub fn read_bytes(_: &[u8]) -> Result<nir::Module, ReadError> {
    Err(ReadError)
}

pub fn write(_: &nir::Module) -> Result<Vec<u32>, WriteError> {
    Err(WriteError)
}
