//! Looks up values in the JSON text of a list of attributes.

use std::borrow::Cow;

use serde_json::value::RawValue;

use super::schema::Attribute;
use crate::formats::json::{self, JsonObject};

pub(super) fn get_text(value: Option<&RawValue>) -> Cow<'_, str> {
    value.map(json::value_to_text).unwrap_or_default()
}

/// The JSON text of `value`, or an empty string if it is absent.
pub(super) fn get_json(value: Option<&RawValue>) -> &str {
    value.map_or("", RawValue::get)
}

/// Parses `list`, which is empty if the list is absent. A malformed list has no attributes.
pub(super) fn parse_attributes(list: &str) -> Vec<Attribute<'_>> {
    match list {
        "" => Vec::new(),
        _ => serde_json::from_str(list).unwrap_or_default(),
    }
}

pub(super) fn get_value<'a>(attributes: &[Attribute<'a>], key: &str) -> Option<Cow<'a, str>> {
    let found =
        (attributes.iter()).find(|entry| entry.key.as_ref().is_some_and(|entry| entry.0 == key))?;
    let JsonObject(entries) = serde_json::from_str(found.value?.get()).ok()?;
    Some(json::value_to_text(entries.first()?.1))
}

pub(super) fn find_attribute<'a>(list: &'a str, key: &str) -> Option<Cow<'a, str>> {
    get_value(&parse_attributes(list), key)
}
