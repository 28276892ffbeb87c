//! Optimizes shaders in one call.
