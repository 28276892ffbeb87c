//! Reads SPIR-V into the IR, and writes it back.
