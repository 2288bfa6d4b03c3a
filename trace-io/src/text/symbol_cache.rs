//! Splits a line into words and interns them: the inner loop of the simplest formats.

use automata_core::{Alphabet, Symbol};

use crate::text::scan::{count_bytes_before_space, load_partial_u64, load_u64_padded};

const SLOT_BITS: u32 = 11;

/// A direct-mapped cache of the symbols of names of up to 16 bytes, keyed by the bytes themselves,
/// which avoids most hashing and string comparison.
pub(crate) struct SymbolCache {
    slots: Vec<(NameKey, Symbol)>,
}

/// Two `u64`s that contain all bytes of a name, and its length.
type NameKey = (u64, u64, u32);

impl SymbolCache {
    pub(crate) fn new() -> Self {
        Self {
            slots: vec![((0, 0, u32::MAX), Symbol::default()); 1 << SLOT_BITS],
        }
    }

    #[inline]
    pub(crate) fn intern_name(&mut self, name: &str, names: &mut Alphabet) -> Symbol {
        let bytes = name.as_bytes();
        let (first, last) = match (bytes.first_chunk(), bytes.last_chunk()) {
            _ if bytes.len() > 16 => return names.intern_name(name),
            (Some(first), Some(last)) => (u64::from_le_bytes(*first), u64::from_le_bytes(*last)),
            _ => (load_partial_u64(bytes), 0),
        };
        self.get_or_insert_with((first, last, bytes.len() as u32), || {
            names.intern_name(name)
        })
    }

    #[inline]
    fn get_or_insert_with(&mut self, key: NameKey, intern: impl FnOnce() -> Symbol) -> Symbol {
        let hash = (key.0 ^ key.1.rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.slots[(hash >> (64 - SLOT_BITS)) as usize];
        if slot.0 != key {
            *slot = (key, intern());
        }
        slot.1
    }

    /// Appends the symbols of the words of `text`, which are separated by ASCII white space, to
    /// `symbols`.
    pub(crate) fn intern_words(
        &mut self,
        text: &str,
        names: &mut Alphabet,
        symbols: &mut Vec<Symbol>,
    ) {
        let bytes = text.as_bytes();
        let mut offset = 0;
        while let Some(byte) = bytes.get(offset) {
            if byte.is_ascii_whitespace() {
                offset += 1;
                continue;
            }
            let chunk = load_u64_padded(&bytes[offset..]);
            let mut length = count_bytes_before_space(chunk);
            symbols.push(
                if length < 8 && ((chunk >> (8 * length)) as u8).is_ascii_whitespace() {
                    let key = (chunk & ((1 << (8 * length)) - 1), 0, length as u32);
                    self.get_or_insert_with(key, || {
                        names.intern_name(&text[offset..offset + length])
                    })
                } else {
                    length = measure_long_word(&bytes[offset..]);
                    self.intern_name(&text[offset..offset + length], names)
                },
            );
            offset += length + 1;
        }
    }
}

fn measure_long_word(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        let word_byte_count = count_bytes_before_space(load_u64_padded(&bytes[length..]));
        length += word_byte_count;
        if word_byte_count < 8 {
            if bytes.get(length).is_none_or(u8::is_ascii_whitespace) {
                return length;
            }
            length += 1;
        }
    }
}
