//! XES classifiers: named lists of the attributes that identify an event.

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

use super::attributes::Attributes;

pub(super) struct Classifier {
    pub(super) name: String,
    /// Keys separated by spaces. A key that contains spaces should be in single quotes.
    pub(super) keys: String,
}

impl Classifier {
    pub(super) fn parse(tag: &BytesStart<'_>) -> Option<Self> {
        let get_value = |name| {
            let attribute = tag.try_get_attribute(name).ok()??;
            Some(
                attribute
                    .normalized_value(XmlVersion::Implicit1_0)
                    .ok()?
                    .into_owned(),
            )
        };
        Some(Self {
            name: get_value("name").unwrap_or_default(),
            keys: get_value("keys")?,
        })
    }

    /// The keys. Older writers omit the quotes, so words that form the key of a global attribute
    /// of `event` are one key.
    pub(super) fn split_keys(&self, event: &Attributes) -> Vec<&str> {
        const MAX_WORDS_PER_KEY: usize = 8;
        let mut keys = Vec::new();
        let mut rest = self.keys.trim();
        while !rest.is_empty() {
            let quoted = rest
                .strip_prefix('\'')
                .and_then(|tail| tail.split_once('\''));
            let (key, after) = quoted.unwrap_or_else(|| {
                let ends = rest.match_indices(' ').map(|(index, _)| index);
                let ends = ends.chain([rest.len()]).take(MAX_WORDS_PER_KEY);
                let global_end = ends
                    .filter(|&end| event.globals.contains_key(&rest[..end]))
                    .last();
                rest.split_at(global_end.or_else(|| rest.find(' ')).unwrap_or(rest.len()))
            });
            keys.push(key);
            rest = after.trim_start();
        }
        keys
    }
}
