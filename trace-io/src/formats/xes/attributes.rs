//! XES attributes: elements such as `<string key="concept:name" value="pay"/>`.

use std::borrow::Cow;

use hashbrown::HashMap;
use quick_xml::XmlVersion;
use quick_xml::errors::Error as XmlError;
use quick_xml::events::BytesStart;

use crate::text::scan::{compute_byte_match_mask, load_u64_padded};

struct Attribute {
    key: String,
    value: String,
    is_present: bool,
    /// The value that `<global>` declares for elements that lack the attribute.
    default: Option<String>,
}

/// The values of the tracked attributes in the current trace or event.
#[derive(Default)]
pub(super) struct Attributes {
    tracked: Vec<Attribute>,
    /// The keys and values of the scope's `<global>` element.
    pub(super) globals: HashMap<String, String>,
}

impl Attributes {
    /// Records the values of `key` from now on. Globals must have been read.
    pub(super) fn track_key(&mut self, key: &str) {
        if self.find_attribute(key).is_none() {
            self.tracked.push(Attribute {
                key: key.to_owned(),
                value: String::new(),
                is_present: false,
                default: self.globals.get(key).cloned(),
            });
        }
    }

    #[inline]
    pub(super) fn set_value(&mut self, key: &str, value: &str) {
        if let Some(attribute) = self.tracked.iter_mut().find(|tracked| tracked.key == key)
            && !attribute.is_present
        {
            attribute.is_present = true;
            value.clone_into(&mut attribute.value);
        }
    }

    pub(super) fn clear(&mut self) {
        for attribute in &mut self.tracked {
            attribute.is_present = false;
        }
    }

    #[inline]
    fn find_attribute(&self, key: &str) -> Option<&Attribute> {
        self.tracked.iter().find(|attribute| attribute.key == key)
    }

    /// The element's own value of `key`.
    #[inline]
    pub(super) fn get_value(&self, key: &str) -> Option<&str> {
        self.find_attribute(key)
            .filter(|attribute| attribute.is_present)
            .map(|attribute| attribute.value.as_str())
    }

    /// The global value of `key`.
    pub(super) fn get_default(&self, key: &str) -> Option<&str> {
        self.find_attribute(key)?.default.as_deref()
    }
}

type KeyAndValue<'a> = (Cow<'a, str>, Cow<'a, str>);

pub(super) fn parse_key_and_value<'a>(
    tag: &'a BytesStart<'_>,
) -> Result<Option<KeyAndValue<'a>>, XmlError> {
    if let Some((key, value)) = parse_canonical_attributes(tag.attributes_raw()) {
        return Ok(Some((key.into(), value.into())));
    }
    let read = |name| -> Result<_, XmlError> {
        let attribute = tag.try_get_attribute(name)?;
        attribute
            .map(|attribute| attribute.normalized_value(XmlVersion::Implicit1_0))
            .transpose()
    };
    Ok(read("key")?.zip(read("value")?))
}

/// A fast path for ` key="…" value="…"` with nothing to unescape, which nearly all tags have.
#[inline]
fn parse_canonical_attributes(attributes: &str) -> Option<(&str, &str)> {
    let (key, rest) = split_at_quote(attributes.strip_prefix(" key=\"")?)?;
    Some((key, split_at_quote(rest.strip_prefix("\" value=\"")?)?.0))
}

/// Splits before the next quote, unless a reference or a line break comes first.
#[inline]
fn split_at_quote(text: &str) -> Option<(&str, &str)> {
    for offset in (0..text.len()).step_by(8) {
        let chunk = load_u64_padded(&text.as_bytes()[offset..]);
        let delimiter_mask = b"\"&\t\n\r".iter().fold(0, |delimiter_mask, &byte| {
            delimiter_mask | compute_byte_match_mask(chunk, byte)
        });
        if delimiter_mask != 0 {
            let (plain, rest) =
                text.split_at(offset + delimiter_mask.trailing_zeros() as usize / 8);
            return rest.starts_with('"').then_some((plain, rest));
        }
    }
    None
}
