//! Benchmark inputs, generated from a seed.

pub(crate) mod logs;
pub(crate) mod machines;
pub(crate) mod samples;
pub(crate) mod service;
