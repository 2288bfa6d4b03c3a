//! Resolves each message to an event name, or to a variant that is named after mining.

use std::hash::Hash;

use automata_core::NamingVersion;

use super::cache::{MessageCache, Resolution};
use super::corpus::Corpus;
use super::signature::{Signature, SignatureBuffer};
use super::{LogMessage, TemplateSet};

pub(crate) struct MessageResolver {
    templates: TemplateSet,
    /// Whether new templates are mined from messages that match none.
    is_mining_enabled: bool,
    corpus: Corpus,
    cache: MessageCache,
    signature_buffer: SignatureBuffer,
    /// The index in `cache` of the previous message's resolution.
    previous_index: usize,
}

impl MessageResolver {
    pub(crate) fn new(entries: Vec<String>, is_mining_enabled: bool) -> Self {
        let templates = TemplateSet::new(entries);
        Self {
            cache: MessageCache::new(templates.iter_patterns()),
            templates,
            is_mining_enabled,
            corpus: Corpus::default(),
            signature_buffer: SignatureBuffer::default(),
            previous_index: 0,
        }
    }

    /// Resolves `message`. `trace_key` identifies its trace, for counting the traces of each value.
    #[inline]
    pub(crate) fn resolve_message(
        &mut self,
        message: &LogMessage<'_>,
        trace_key: impl Hash,
    ) -> &Resolution {
        if !message.is_duplicate {
            self.previous_index = self.find_or_parse(message);
        }
        let resolution = self.cache.get_resolution(self.previous_index);
        if let Resolution::Variant(variant) = resolution {
            self.corpus.count_line(*variant, trace_key);
        }
        resolution
    }

    fn find_or_parse(&mut self, message: &LogMessage<'_>) -> usize {
        // The templates of a version-1 model may quote secrets, which signatures do not preserve.
        let signature = (message.version != NamingVersion::V1).then(|| {
            message.signature.unwrap_or_else(|| {
                let buffer = &mut self.signature_buffer;
                buffer.clear();
                message.write_signature(buffer);
                Signature {
                    bytes: &buffer.bytes,
                    values: &buffer.values,
                }
            })
        });
        if let Some(index) = signature.and_then(|found| self.cache.find_index(message.line, found))
        {
            return index;
        }
        let parsed = self.templates.parse_message(message);
        let variant = (self.is_mining_enabled && !parsed.has_template)
            .then(|| self.corpus.intern_variant(parsed));
        let resolution = match variant {
            Some(variant) => Resolution::Variant(variant),
            None if parsed.has_template => Resolution::Matched(parsed.name.as_str().into()),
            None => Resolution::Novel(parsed.name.as_str().into()),
        };
        let is_quoted = |value: &str| {
            parsed.name.contains(value)
                || variant.is_some_and(|variant| self.corpus.has_field_containing(variant, value))
        };
        let shape = if parsed.has_template {
            ""
        } else {
            &parsed.name
        };
        (self.cache).insert_resolution(message.line, signature, resolution, shape, is_quoted)
    }

    /// Mines templates from the messages that matched none, and returns the event name of each of
    /// their variants. No message may be resolved afterwards.
    pub(crate) fn mine_templates(&mut self) -> Vec<String> {
        self.cache = MessageCache::default();
        let (mined, names) = std::mem::take(&mut self.corpus).mine_templates();
        self.templates.entries.extend(mined);
        names
    }

    /// The given templates, followed by the mined ones.
    pub(crate) fn into_entries(self) -> Vec<String> {
        self.templates.entries
    }
}
