//! Shared parts of the JSON formats: a stream of objects, and objects whose values are parsed
//! lazily.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::truncate_for_message;
use crate::{Error, Input};

/// A JSON string, borrowed where it has no escapes.
#[derive(serde::Deserialize)]
pub(super) struct JsonString<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

/// An object's entries in their order, with the values not yet parsed.
pub(super) struct JsonObject<'a>(pub(super) Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'de> Deserialize<'de> for JsonObject<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ObjectVisitor;
        impl<'de> Visitor<'de> for ObjectVisitor {
            type Value = JsonObject<'de>;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<JsonObject<'de>, A::Error> {
                let mut entries = Vec::with_capacity(8);
                while let Some((JsonString(key), value)) = map.next_entry()? {
                    entries.push((key, value));
                }
                Ok(JsonObject(entries))
            }
        }
        deserializer.deserialize_map(ObjectVisitor)
    }
}

impl<'a> JsonObject<'a> {
    /// The value of `key`, matched exactly or else case-insensitively.
    pub(super) fn get_value(&self, key: &str) -> Option<&'a RawValue> {
        let find = |is_same: fn(&str, &str) -> bool| {
            self.0.iter().find(|(entry_key, _)| is_same(entry_key, key))
        };
        find(|a, b| a == b)
            .or_else(|| find(str::eq_ignore_ascii_case))
            .map(|&(_, value)| value)
    }

    /// Replaces each nested object by its entries, under keys such as `trace.id`.
    pub(super) fn flatten_nested_objects(&mut self) {
        const MAX_DEPTH: usize = 3;
        let is_object = |value: &RawValue| value.get().starts_with('{');
        for _ in 0..MAX_DEPTH {
            if !self.0.iter().any(|(_, value)| is_object(value)) {
                break;
            }
            for (key, value) in std::mem::take(&mut self.0) {
                match is_object(value).then(|| serde_json::from_str(value.get())) {
                    Some(Ok(JsonObject(inner))) => {
                        let inner = inner.into_iter();
                        self.0.extend(inner.map(|(inner_key, value)| {
                            (format!("{key}.{inner_key}").into(), value)
                        }));
                    }
                    _ => self.0.push((key, value)),
                }
            }
        }
    }
}

/// A string's contents, or the source text of any other value, so that `7` and `7.0` differ.
#[inline]
pub(super) fn value_to_text(value: &RawValue) -> Cow<'_, str> {
    unquote_json(value.get())
}

#[inline]
fn unquote_json(raw_text: &str) -> Cow<'_, str> {
    match raw_text
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
    {
        Some(inside) if !inside.as_bytes().contains(&b'\\') => inside.into(),
        // Only an unpaired surrogate fails here, and it keeps its escape.
        Some(inside) => serde_json::from_str::<String>(raw_text).map_or(inside.into(), Cow::Owned),
        None => raw_text.into(),
    }
}

pub(super) fn is_null(value: &RawValue) -> bool {
    value.get() == "null"
}

/// Whether the head starts with an object, or with a list of them.
pub(super) fn starts_with_object(head: &str) -> bool {
    let head = head.trim_start();
    let head = head.strip_prefix('[').map_or(head, str::trim_start);
    head.strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"'))
}

/// Calls `visit` with each object, its text and its first line. Objects may be one per line, span
/// several lines, or be the elements of one array.
pub(super) fn for_each_object(
    input: &mut Input<'_>,
    mut visit: impl FnMut(JsonObject<'_>, &str, u64) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut list_line = None;
    loop {
        let (text, line) = (input.get_buffered_text(), input.get_line_number());
        let length = match text.as_bytes().first() {
            None => 0,
            Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => 1,
            Some(b'[') if list_line.is_none() => {
                list_line = Some(line);
                1
            }
            Some(b']') if list_line.take().is_some() => 1,
            Some(_) => match parse_first_object(text, line)? {
                Some((object, length)) => visit(object, &text[..length], line).map(|()| length)?,
                None => 0,
            },
        };
        input.consume_bytes(length);
        if length == 0 && !input.fill_buffer()? {
            let unterminated_line = (!input.get_buffered_text().is_empty())
                .then_some(line)
                .or(list_line);
            return unterminated_line.map_or(Ok(()), |line| Err(build_truncation_error(line)));
        }
    }
}

/// The objects at the start of `text`, up to the first that is incomplete or invalid.
pub(super) fn iter_leading_objects(mut text: &str) -> impl Iterator<Item = JsonObject<'_>> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches([' ', '\t', '\r', '\n', ',', '[']);
        let (object, length) = parse_first_object(text, 1).ok()??;
        text = &text[length..];
        Some(object)
    })
}

/// Returns the object at the start of `text` and its length, or `None` if it is incomplete.
fn parse_first_object(text: &str, line: u64) -> Result<Option<(JsonObject<'_>, usize)>, Error> {
    let mut objects = serde_json::Deserializer::from_str(text).into_iter();
    match objects.next() {
        Some(Ok(object)) => Ok(Some((object, objects.byte_offset()))),
        Some(Err(error)) if !is_truncation_error(&error, text) => {
            Err(convert_syntax_error(&error, text, line))
        }
        _ => Ok(None),
    }
}

/// Whether more text could resolve `error`. A truncated number is reported as a syntax error.
fn is_truncation_error(error: &serde_json::Error, text: &str) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    error.is_eof()
        || error.is_syntax()
            && error.column() == last_line.len()
            && error.line() as u64 == 1 + crate::source::input::count_line_breaks(text)
}

fn build_truncation_error(line: u64) -> Error {
    Error::at(
        line,
        "the JSON that starts here is unterminated, so the file may be truncated",
    )
}

fn convert_syntax_error(error: &serde_json::Error, text: &str, line: u64) -> Error {
    let first_line = text.lines().next().unwrap_or_default();
    let message = if text.starts_with('{') {
        let error_line = line + error.line() as u64 - 1;
        format!(
            "the JSON that starts here is invalid at line {error_line}: {}",
            format_error_cause(error)
        )
    } else {
        format!(
            "expected a JSON object such as {{\"events\": [\"open\"]}}, not `{}`; correct or remove \
             the line, or choose another --format",
            truncate_for_message(first_line)
        )
    };
    Error::at(line, message)
}

/// The error's message without its location, which is relative to the start of the value.
pub(super) fn format_error_cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    truncate_for_message(
        message
            .rsplit_once(" at line ")
            .map_or(&message, |(cause, _)| cause),
    )
}

/// Calls `visit` with the text of each element of `list`, and returns whether it is an array of
/// strings, numbers and Booleans. The value is already validated JSON, so it is scanned without
/// full parsing.
pub(super) fn for_each_name(list: &RawValue, mut visit: impl FnMut(&str)) -> bool {
    let Some(mut rest) = list.get().strip_prefix('[') else {
        return false;
    };
    loop {
        let bytes = rest.as_bytes();
        let length = match bytes.first() {
            Some(b']') => return true,
            None | Some(b'[' | b'{' | b'n') => return false,
            Some(b',' | ..=b' ') => {
                rest = &rest[1..];
                continue;
            }
            Some(b'"') => measure_string_length(bytes),
            Some(_) => bytes
                .iter()
                .take_while(|byte| !matches!(byte, b',' | b']' | ..=b' '))
                .count(),
        };
        visit(&unquote_json(&rest[..length]));
        rest = &rest[length..];
    }
}

/// The length of the string with which `bytes` start, with its quotes.
#[inline]
fn measure_string_length(bytes: &[u8]) -> usize {
    let mut offset = 1;
    while offset < bytes.len() && bytes[offset] != b'"' {
        offset += if bytes[offset] == b'\\' { 2 } else { 1 };
    }
    offset + 1
}
