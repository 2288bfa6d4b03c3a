//! The signature of a message: its text with each number or random id replaced by a class byte.
//!
//! The lexer, the header rules and the outcome rules treat all members of a class alike. Messages
//! with equal signatures therefore differ only in the values that their names quote.

use std::ops::Range;

use crate::text::scan::find_digit;

/// Class bytes, none of which occurs in UTF-8.
const MASKED: u8 = 0xff;
const SEPARATOR: u8 = 0xfe;
const INTEGER: u8 = 0xfd;
const HEXADECIMAL: u8 = 0xfc;
const RANDOM: u8 = 0xfb;

/// Integers with more digits are one class.
const MAX_DISTINGUISHED_DIGITS: usize = 17;

/// A signature, and the range in the message of each value that a class byte replaces.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) values: &'a [Range<usize>],
}

/// The concatenated signatures of one or more messages.
#[derive(Default)]
pub(crate) struct SignatureBuffer {
    pub(crate) bytes: Vec<u8>,
    pub(crate) values: Vec<Range<usize>>,
}

impl SignatureBuffer {
    pub(crate) fn clear(&mut self) {
        self.bytes.clear();
        self.values.clear();
    }

    /// Appends a part that must match exactly.
    pub(super) fn push_literal(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(SEPARATOR);
    }

    /// Appends a placeholder for a timestamp or a trace id.
    pub(super) fn push_masked(&mut self) {
        self.bytes.push(MASKED);
    }

    /// Appends the signature of the `range` of `text`.
    pub(super) fn push_text(&mut self, text: &str, range: Range<usize>) {
        let bytes = &text.as_bytes()[..range.end];
        let mut copied = range.start;
        // The end of the last word that was found not to be an id.
        let mut word_end = range.start;
        while let Some(offset) = find_digit(&bytes[copied..]) {
            let digit = copied + offset;
            let digits_end = skip_while(bytes, digit, u8::is_ascii_digit);
            let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
            let is_bare_integer = !bytes.get(digits_end).is_some_and(is_word_byte)
                && (offset == 0 || !bytes[digit - 1].is_ascii_alphabetic());
            if !is_bare_integer && digit >= word_end {
                let letters = bytes[copied..digit].iter().rev();
                let start = digit
                    - letters
                        .take_while(|byte| byte.is_ascii_alphabetic())
                        .count();
                let (end, class) = classify_id(bytes, start);
                word_end = end;
                if let Some(class) = class {
                    self.bytes.extend_from_slice(&bytes[copied..start]);
                    self.bytes.extend(class);
                    self.values.push(start..end);
                    copied = end;
                    continue;
                }
            }
            self.bytes.extend_from_slice(&bytes[copied..digit]);
            let class = match bytes[digit..digits_end] {
                // The range of HTTP statuses, and the start of `0x1f`.
                [b'1'..=b'5', _, _] => 0,
                [b'0'] if bytes.get(digits_end) == Some(&b'x') => u8::MAX,
                _ => (digits_end - digit).min(MAX_DISTINGUISHED_DIGITS) as u8,
            };
            self.bytes.extend([INTEGER, class]);
            self.values.push(digit..digits_end);
            copied = digits_end;
        }
        self.bytes.extend_from_slice(&bytes[copied..]);
    }
}

fn skip_while(bytes: &[u8], start: usize, predicate: impl Fn(&u8) -> bool) -> usize {
    start
        + bytes[start..]
            .iter()
            .take_while(|byte| predicate(byte))
            .count()
}

/// Returns the end of the word at `start`, and its class if it is an address, a decimal number, or
/// a random id in lower or mixed case. Such a word is a value, and is never an error code.
fn classify_id(bytes: &[u8], start: usize) -> (usize, Option<[u8; 2]>) {
    let (mut digit_count, mut has_letter, mut has_dot) = (0, false, false);
    let mut end = start;
    while let Some(byte) = bytes.get(end) {
        match byte {
            b'0'..=b'9' => digit_count += 1,
            b'a'..=b'f' => has_letter = true,
            b'.' if bytes.get(end + 1).is_some_and(u8::is_ascii_digit) => has_dot = true,
            b'-' if matches!(bytes.get(end + 1), Some(b'0'..=b'9' | b'a'..=b'f')) => {}
            _ => break,
        }
        end += 1;
    }
    let is_whole_word = !bytes.get(end).is_some_and(u8::is_ascii_alphanumeric);
    if is_whole_word && (has_dot || has_letter && digit_count >= 3 && end - start >= 6) {
        return (end, Some([HEXADECIMAL, 0]));
    }
    let word = &bytes[start..skip_while(bytes, start, u8::is_ascii_alphanumeric)];
    let is_random = word.len() >= 8
        && word.iter().filter(|byte| byte.is_ascii_digit()).count() >= 3
        && word.iter().any(u8::is_ascii_lowercase)
        && !word.starts_with(b"0x");
    if !is_random {
        return (end.max(start + word.len()), None);
    }
    // The first characters decide whether it can be a logger, and whether a colon precedes a word.
    let is_beyond_hex = |byte: &u8| matches!(byte | 0x20, b'g'..=b'z');
    let flags = [
        word[0].is_ascii_digit(),
        word[0].is_ascii_uppercase(),
        word[..3].iter().any(is_beyond_hex),
    ];
    let variant = (flags.into_iter()).fold(0, |bits, flag| bits << 1 | u8::from(flag));
    (start + word.len(), Some([RANDOM, variant]))
}
