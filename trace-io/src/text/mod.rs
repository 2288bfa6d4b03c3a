//! Text utilities that depend on no other module.

mod constant_regex;
mod line;
pub(crate) mod scan;
pub(crate) mod secrets;
pub(crate) mod stack_trace;
pub(crate) mod symbol_cache;

pub(crate) use constant_regex::compile_constant;
pub use line::Line;
pub(crate) use line::{may_have_ansi_escapes, strip_ansi_escapes};
