//! Parses the input alphabet of a live system, from a flag or a file.

use std::path::Path;

use anyhow::{Result, ensure};
use automata_core::text::quote_name;

use crate::model_file;

/// Splits at the commas outside brackets, since real names contain commas: `SYN(V,V,0)`.
///
/// Only brackets that are closed within a name count, so `(,)` still lists two inputs. A name
/// that is one whitespace character is kept, except after the last comma of a list like `a, b, `.
pub(super) fn split_input_list(list: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = Some(list);
    while let Some(text) = rest {
        let end = find_name_end(text);
        let is_trailing_padding = end == text.len() && list.matches(", ").count() > 1;
        let name = if is_trailing_padding {
            text.trim()
        } else {
            trim_name(&text[..end])
        };
        ensure!(
            !name.is_empty() || end == text.len(),
            "--inputs {} has an empty name; for unusual names use --inputs-file",
            quote_name(list)
        );
        names.extend((!name.is_empty()).then(|| name.to_owned()));
        rest = text.get(end + 1..);
    }
    Ok(names)
}

/// Removes the whitespace around `name`, unless it is a single character.
fn trim_name(name: &str) -> &str {
    if name.chars().count() == 1 {
        name
    } else {
        name.trim()
    }
}

fn find_name_end(text: &str) -> usize {
    let first_comma = text.find(',').unwrap_or(text.len());
    if matches!(text[..first_comma].trim(), "(" | "[" | "{") {
        return first_comma;
    }
    let mut depth = 0usize;
    for (position, c) in text.char_indices() {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            ',' if depth == 0 => return position,
            _ => {}
        }
    }
    if depth == 0 { text.len() } else { first_comma }
}

/// One name on each non-empty line. A line with one whitespace character names that character.
pub(super) fn read_input_file(path: &Path) -> Result<Vec<String>> {
    let text = model_file::read_text(path)?;
    let mut names = Vec::new();
    let lines = text.lines().flat_map(|line| line.split('\r'));
    for (line_number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
        let name = trim_name(line);
        ensure!(
            !name.is_empty(),
            "{}:{line_number}: the line has only whitespace; delete it, or keep one character to \
             make that an input",
            path.display()
        );
        names.push(name.to_owned());
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::split_input_list;

    #[test]
    fn split_ignores_commas_inside_brackets() {
        let split = |list| split_input_list(list).unwrap();
        assert_eq!(
            split("SYN(V,V,0), a b ,x[1,{2,3}],"),
            ["SYN(V,V,0)", "a b", "x[1,{2,3}]"]
        );
        assert_eq!(split("(,),[,]"), ["(", ")", "[", "]"]);
        assert_eq!(split("open(,close"), ["open(", "close"]);
        assert_eq!(split("a, ,b"), ["a", " ", "b"]);
        assert_eq!(split("a,b, "), ["a", "b", " "]);
        assert_eq!(split("a, b, "), ["a", "b"]);
        assert!(super::split_input_list("a,,b").is_err());
    }
}
