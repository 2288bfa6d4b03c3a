//! Memoises the result of parsing a message, so that each distinct kind of line is parsed once.

use std::ops::Range;

use automata_core::Symbol;
use hashbrown::{HashMap, HashSet};

use super::signature::{Signature, SignatureBuffer};

/// The approximate memory use at which the cache is cleared.
const MAX_CACHE_BYTES: usize = 4 << 20;
/// The approximate size of an entry without its texts.
const ENTRY_BYTES: usize = 250;

/// What a message resolves to.
pub(crate) enum Resolution {
    /// The name that a template gives it.
    Matched(Box<str>),
    /// Its shape, as no template matches and none will be mined.
    Novel(Box<str>),
    /// Its variant in the corpus.
    Variant(Symbol),
}

/// The messages of one signature. Each mask has a bit for each of the signature's values.
struct SignatureEntry {
    /// The values that a literal token of a template could match.
    literal_mask: u64,
    /// The values on which the resolution depends.
    significant_mask: u64,
    /// The index in `resolutions` for the concatenated significant values.
    indices: HashMap<Box<[u8]>, usize>,
}

#[derive(Default)]
pub(super) struct MessageCache {
    entries: HashMap<Box<[u8]>, SignatureEntry>,
    resolutions: Vec<Resolution>,
    byte_count: usize,
    /// The signatures of the words with digits in the templates.
    literal_signatures: HashSet<Vec<u8>>,
    key: Vec<u8>,
}

impl MessageCache {
    /// A cache for messages that are matched against the templates with these `patterns`.
    pub(super) fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let mut cache = Self::default();
        let mut buffer = SignatureBuffer::default();
        for pattern in patterns {
            buffer.clear();
            buffer.push_text(pattern, 0..pattern.len());
            let words = buffer.values.iter().map(|value| sign_word(pattern, value));
            cache.literal_signatures.extend(words);
        }
        cache
    }

    /// The index of the resolution of the message with this `text` and `signature`.
    #[inline]
    pub(super) fn find_index(&mut self, text: &str, signature: Signature<'_>) -> Option<usize> {
        let entry = self.entries.get(signature.bytes)?;
        write_key(text, signature, entry.significant_mask, &mut self.key);
        entry.indices.get(&*self.key).copied()
    }

    #[inline]
    pub(super) fn get_resolution(&self, index: usize) -> &Resolution {
        &self.resolutions[index]
    }

    /// Stores `resolution` and returns its index, which is valid until the next insertion. Without
    /// a `signature` it is not found again. `shape` is empty if a template matches. `is_quoted` says
    /// whether `resolution` contains a text.
    pub(super) fn insert_resolution(
        &mut self,
        text: &str,
        signature: Option<Signature<'_>>,
        resolution: Resolution,
        shape: &str,
        is_quoted: impl Fn(&str) -> bool,
    ) -> usize {
        if self.byte_count > MAX_CACHE_BYTES {
            self.entries.clear();
            self.resolutions.clear();
            self.byte_count = 0;
        }
        self.byte_count += ENTRY_BYTES + 2 * text.len();
        let index = self.resolutions.len();
        self.resolutions.push(resolution);
        let Some(signature) = signature.filter(|found| found.values.len() <= u64::BITS as usize)
        else {
            return index;
        };
        let compute_mask = |predicate: &dyn Fn(&Range<usize>) -> bool| {
            let bits = signature.values.iter().rev().map(predicate);
            bits.fold(0, |mask, bit| mask << 1 | u64::from(bit))
        };
        let literals = &self.literal_signatures;
        let entry =
            (self.entries.entry(signature.bytes.into())).or_insert_with(|| SignatureEntry {
                literal_mask: compute_mask(&|value| {
                    !literals.is_empty() && literals.contains(&sign_word(text, value))
                }),
                significant_mask: 0,
                indices: HashMap::new(),
            });
        let quoted_mask = compute_mask(&|value| is_quoted(&text[value.clone()]));
        let is_in_shape = |value: &Range<usize>| shape.contains(&text[value.clone()]);
        let mask = if entry.indices.is_empty() {
            entry.literal_mask | quoted_mask
        } else if entry.literal_mask != 0 || signature.values.iter().any(is_in_shape) {
            // Other values select another template or shape, which may quote other fields.
            entry.significant_mask | quoted_mask
        } else {
            // A value may be quoted by coincidence, so one message that omits it is decisive.
            entry.significant_mask & quoted_mask
        };
        if std::mem::replace(&mut entry.significant_mask, mask) != mask {
            entry.indices.clear();
        }
        write_key(text, signature, mask, &mut self.key);
        entry.indices.insert(self.key.as_slice().into(), index);
        index
    }
}

/// Replaces `key` with the values of `signature` that `mask` selects.
#[inline]
fn write_key(text: &str, signature: Signature<'_>, mut mask: u64, key: &mut Vec<u8>) {
    key.clear();
    while mask != 0 {
        let value = signature.values[mask.trailing_zeros() as usize].clone();
        key.extend_from_slice(&text.as_bytes()[value]);
        key.push(b' ');
        mask &= mask - 1;
    }
}

/// The signature of the alphanumeric word of `text` that contains `value`.
fn sign_word(text: &str, value: &Range<usize>) -> Vec<u8> {
    const MAX_CONTEXT_BYTES: usize = 16;
    let measure = |bytes: &mut dyn Iterator<Item = u8>| {
        (bytes
            .take(MAX_CONTEXT_BYTES)
            .take_while(u8::is_ascii_alphanumeric))
        .count()
    };
    let start = value.start - measure(&mut text[..value.start].bytes().rev());
    let end = value.end + measure(&mut text[value.end..].bytes());
    let mut buffer = SignatureBuffer::default();
    buffer.push_text(text, start..end);
    buffer.bytes
}
