//! Trace and span ids. OTLP specifies hexadecimal in either case, while exporters that use the
//! generic JSON mapping of Protocol Buffers write Base64, and one input may contain both.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// Returns `id` in lowercase hexadecimal, unchanged if it is in neither encoding, or empty if it is
/// the all-zero id, which means that there is no trace.
pub(crate) fn normalize_trace_id(id: Cow<'_, str>) -> Cow<'_, str> {
    if id == "00000000000000000000000000000000" {
        return "".into();
    }
    // Unlike `all`, the fold is vectorised.
    if id
        .bytes()
        .fold(true, |all, byte| all & is_lowercase_hex_digit(byte))
    {
        return id;
    }
    if id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return id.to_ascii_lowercase().into();
    }
    match decode_base64(&id).map(u128::from_be_bytes) {
        Some(0) => "".into(),
        Some(number) => format!("{number:032x}").into(),
        None => id,
    }
}

/// Returns `id` as a number, which is 0 if it is empty, and a hash if it is in neither encoding.
pub(crate) fn parse_span_id(id: &str) -> u64 {
    if id.is_empty() {
        return 0;
    }
    (parse_hexadecimal(id).or_else(|| decode_base64(id).map(u64::from_be_bytes))).unwrap_or_else(
        || {
            let mut hasher = DefaultHasher::new();
            id.hash(&mut hasher);
            hasher.finish()
        },
    )
}

/// Unlike `u64::from_str_radix`, this has no branch on each digit, which a random id mispredicts.
fn parse_hexadecimal(id: &str) -> Option<u64> {
    let (mut number, mut is_valid) = (0, id.len() <= 16);
    for byte in id.bytes() {
        is_valid &= is_lowercase_hex_digit(byte | (byte & 0x40) >> 1);
        number = number << 4 | u64::from((byte & 0xf) + 9 * (byte >> 6));
    }
    is_valid.then_some(number)
}

fn is_lowercase_hex_digit(byte: u8) -> bool {
    (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6)
}

/// Accepts the standard and the URL-safe alphabet, with or without padding.
fn decode_base64<const LENGTH: usize>(text: &str) -> Option<[u8; LENGTH]> {
    let text = text
        .trim_end_matches('=')
        .replace('-', "+")
        .replace('_', "/");
    STANDARD_NO_PAD.decode(text).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hexadecimal_parser_agrees_with_standard_library() {
        for character in '\0'..='\u{17f}' {
            let id = format!("9aF{character}0123456789b");
            assert_eq!(parse_hexadecimal(&id), u64::from_str_radix(&id, 16).ok());
        }
        assert_eq!(parse_hexadecimal("10000000000000000"), None);
    }
}
