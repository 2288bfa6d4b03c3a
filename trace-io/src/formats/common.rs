//! Helpers that several formats share.

use crate::{Sink, options};

/// Warns of each field option that is not in `supported_flags`.
pub(super) fn warn_of_unused_options(sink: &mut Sink<'_>, format: &str, supported_flags: &[&str]) {
    for flag in options::list_field_flags(sink.get_options()) {
        if !supported_flags.contains(&flag) {
            sink.add_warning(
                None,
                format!("{flag} does not apply to the {format} format; see --format"),
            );
        }
    }
}

pub(super) fn iter_non_empty_lines(head: &str) -> impl Iterator<Item = &str> + Clone {
    head.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// The first word of `text`, and what follows it.
pub(super) fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_at(
        text.bytes()
            .position(|byte| byte.is_ascii_whitespace())
            .unwrap_or(text.len()),
    )
}
