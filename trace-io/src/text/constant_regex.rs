//! Compiles the regular expressions that are constants in the source.

use regex::Regex;

pub(crate) fn compile_constant(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}
