//! One entry of a list of templates, and the event names that it produces.

use std::borrow::Cow;

use super::lexer::{ANY_WILDCARD, OUTCOME_ANY, OUTCOME_VALUE, VALUE_WILDCARD};
use super::matcher::lex_pattern;

pub(super) struct Template {
    /// The name that the user gave to all matching lines.
    name: Option<String>,
    /// The pattern with each outcome wildcard replaced by the plain one.
    pub(super) pattern: String,
    /// The byte offset in `pattern` and the item index of each outcome wildcard.
    outcome_fields: Vec<(usize, usize)>,
}

impl Template {
    /// Parses a pattern, or a name, a tab and a pattern.
    pub(super) fn parse(entry: &str) -> Self {
        let (name, marked) = match entry.split_once('\t') {
            Some((name, pattern)) => (Some(name.trim().to_owned()), pattern),
            None => (None, entry),
        };
        let (mut pattern, mut outcome_fields) = (String::new(), Vec::new());
        let mut copied = 0;
        for (offset, _) in marked.match_indices('<') {
            for (marker, wildcard) in [(OUTCOME_VALUE, VALUE_WILDCARD), (OUTCOME_ANY, ANY_WILDCARD)]
            {
                if marked[offset..].starts_with(marker) {
                    pattern.extend([&marked[copied..offset], wildcard]);
                    let item_index = lex_pattern(&pattern).len() - 1;
                    outcome_fields.push((pattern.len() - wildcard.len(), item_index));
                    copied = offset + marker.len();
                }
            }
        }
        pattern.push_str(&marked[copied..]);
        Self {
            name,
            pattern,
            outcome_fields,
        }
    }

    /// Appends the event name to `name`. `get_value` maps an item index to the line's value there.
    pub(super) fn write_name<'a>(
        &self,
        prefix: &str,
        get_value: impl Fn(usize) -> Option<Cow<'a, str>>,
        name: &mut String,
    ) {
        if let Some(given) = &self.name {
            return name.push_str(given);
        }
        name.push_str(prefix);
        let mut copied = 0;
        for &(offset, item_index) in &self.outcome_fields {
            if let Some(value) = get_value(item_index) {
                name.extend([&self.pattern[copied..offset], &value]);
                copied = offset + VALUE_WILDCARD.len();
            }
        }
        name.push_str(&self.pattern[copied..]);
    }
}

/// Returns `pattern` with outcome wildcards at the item indices that satisfy `is_outcome`.
pub(super) fn mark_outcomes(pattern: &str, is_outcome: impl Fn(usize) -> bool) -> String {
    let mut marked = String::new();
    let mut copied = 0;
    for (item_index, atom) in lex_pattern(pattern).iter().enumerate() {
        let marker = match atom.text {
            VALUE_WILDCARD if is_outcome(item_index) => OUTCOME_VALUE,
            ANY_WILDCARD if is_outcome(item_index) => OUTCOME_ANY,
            _ => continue,
        };
        if let Some(range) = pattern.substr_range(atom.text) {
            marked.extend([&pattern[copied..range.start], marker]);
            copied = range.end;
        }
    }
    marked + &pattern[copied..]
}
