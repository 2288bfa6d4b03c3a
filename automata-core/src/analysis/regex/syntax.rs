//! The part of the regular expression syntax that Python's `re` and the regex crate share.

use crate::text::is_display_control;

/// Formats `character`, with a backslash if it is one of `metacharacters`.
fn escape_character(character: char, metacharacters: &str) -> String {
    match character {
        '\t' => r"\t".to_owned(),
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        _ if is_display_control(character) => format!(r"\u{:04x}", u32::from(character)),
        _ if metacharacters.contains(character) => format!(r"\{character}"),
        _ => character.to_string(),
    }
}

/// Formats a pattern that matches exactly `text`.
pub(super) fn format_literal(text: &str) -> String {
    let escaped = text.chars().map(|c| escape_character(c, r"\.+*?()|[]{}^$"));
    escaped.collect()
}

/// Formats a pattern that matches one of `characters`, which are sorted and distinct.
pub(super) fn format_class(characters: &[char]) -> String {
    // A space is bracketed, since it would be invisible at either end of the expression.
    if let &[character] = characters
        && !character.is_whitespace()
    {
        return format_literal(&character.to_string());
    }
    let escape = |&character: &char| escape_character(character, r"\[]^-");
    let ranges = characters.chunk_by(|&a, &b| u32::from(a) + 1 == u32::from(b));
    let ranges = ranges.map(|range| match range {
        [first, _, .., last] => format!("{}-{}", escape(first), escape(last)),
        _ => range.iter().map(escape).collect(),
    });
    format!("[{}]", ranges.collect::<String>())
}

/// Formats the quantifier for `min` to `max` repetitions, where `None` is unbounded.
pub(super) fn format_quantifier(min: usize, max: Option<usize>) -> String {
    match (min, max) {
        (0, None) => "*".to_owned(),
        (1, None) => "+".to_owned(),
        (0, Some(1)) => "?".to_owned(),
        (_, None) => format!("{{{min},}}"),
        (_, Some(max)) if max == min => format!("{{{min}}}"),
        (_, Some(max)) => format!("{{{min},{max}}}"),
    }
}
