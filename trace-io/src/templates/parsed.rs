//! A message after template matching, and its candidate outcome fields.

use super::lexer::Token;
use super::outcomes::{self, FieldKind};

/// The most candidate outcome fields of one message. Naming is quadratic in their number.
const MAX_FIELD_COUNT: usize = 256;

/// A value that may be an outcome.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) item_index: usize,
    pub(super) kind: FieldKind,
    pub(super) value: String,
}

/// The result of matching a message against the templates.
#[derive(Default)]
pub(crate) struct ParsedMessage {
    pub(crate) has_template: bool,
    /// The event name. Without a template it is `prefix`, `shape` and `suffix` concatenated.
    pub(crate) name: String,
    /// The service and the logger, each followed by `: `.
    pub(super) prefix: String,
    /// The sibling outcome fields of a record, each as ` key=value`.
    pub(super) suffix: String,
    /// `shape` and `fields` are valid only without a template.
    pub(super) shape: String,
    pub(super) fields: Vec<Field>,
}

/// The candidate outcome fields among the items whose index and first atom satisfy `is_selected`.
pub(super) fn list_fields(
    tokens: &[Token<'_>],
    is_selected: impl Fn(usize, &Token<'_>) -> bool,
) -> Vec<Field> {
    (outcomes::split_items(tokens).enumerate())
        .filter(|(item_index, item)| is_selected(*item_index, &tokens[item.start]))
        .filter_map(|(item_index, item)| {
            let (_, kind) = outcomes::find_candidate(tokens, item.clone())?;
            let value = outcomes::get_field_value(tokens, item).into_owned();
            Some(Field {
                item_index,
                kind,
                value,
            })
        })
        .take(MAX_FIELD_COUNT)
        .collect()
}
