//! SWAR scanning of eight bytes at a time. For the few bytes of a word or a cell, this is faster
//! than both a byte loop and a call to `memchr`.

const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = LOW_BITS * 0x80;

/// Loads the first eight bytes as a little-endian integer, padded with spaces.
#[inline]
pub(crate) fn load_u64_padded(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(chunk) => u64::from_le_bytes(*chunk),
        None => load_partial_u64(bytes) | (LOW_BITS * 0x20) << (8 * bytes.len()),
    }
}

/// The number of bytes of `chunk` before the first that is 0x20 (space) or lower.
#[inline]
pub(crate) fn count_bytes_before_space(chunk: u64) -> usize {
    (chunk.wrapping_sub(LOW_BITS * 0x21) & !chunk & HIGH_BITS).trailing_zeros() as usize / 8
}

/// A mask with the high bit set in each byte of `chunk` that equals `byte`.
#[inline]
pub(crate) fn compute_byte_match_mask(chunk: u64, byte: u8) -> u64 {
    let differences = chunk ^ (LOW_BITS * u64::from(byte));
    !(((differences & !HIGH_BITS) + !HIGH_BITS) | differences) & HIGH_BITS
}

/// The index of the first ASCII digit in `bytes`.
#[inline]
pub(crate) fn find_digit(bytes: &[u8]) -> Option<usize> {
    (0..bytes.len()).step_by(8).find_map(|offset| {
        let values = load_u64_padded(&bytes[offset..]) ^ (LOW_BITS * u64::from(b'0'));
        let digits = !(((values & !HIGH_BITS) + LOW_BITS * (0x80 - 10)) | values) & HIGH_BITS;
        (digits != 0).then(|| offset + digits.trailing_zeros() as usize / 8)
    })
}

/// Loads up to seven bytes as a little-endian integer, using overlapping loads.
#[inline]
pub(crate) fn load_partial_u64(bytes: &[u8]) -> u64 {
    if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let last = u64::from(u32::from_le_bytes(*last));
        return u64::from(u32::from_le_bytes(*first)) | last << (8 * (bytes.len() - 4));
    }
    let byte = |index: usize| {
        bytes
            .get(index)
            .map_or(0, |&byte| u64::from(byte) << (8 * index))
    };
    byte(0) | byte(1) | byte(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digit_search_agrees_with_linear_search() {
        for (byte, index) in (0..=u8::MAX).flat_map(|byte| (0..19).map(move |index| (byte, index)))
        {
            let mut bytes = *b"/:\xb5 no digit\xff here..";
            bytes[index] = byte;
            assert_eq!(
                find_digit(&bytes),
                bytes.iter().position(u8::is_ascii_digit)
            );
        }
    }
}
