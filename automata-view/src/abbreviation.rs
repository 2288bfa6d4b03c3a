//! Abbreviates long names, such as log templates, so that they remain distinct.
//!
//! An abbreviation keeps the name's prefix, and the word at each offset where it diverges from
//! another name.

use std::collections::HashMap;
use std::ops::Range;

/// Names of up to this many characters are not abbreviated.
const MAX_UNABBREVIATED_CHARS: usize = 64;
/// The number of leading characters that are kept.
const KEPT_PREFIX_CHARS: usize = 42;
/// The maximum distance, in bytes, that a cut moves to reach a word boundary. It is also the
/// minimum length of an elision.
const WORD_BOUNDARY_RANGE: usize = 10;

/// Returns the abbreviation of each name, in input order.
pub(crate) fn abbreviate_names(names: &[&str]) -> Vec<String> {
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_unstable_by_key(|&index| names[index]);
    let mut divergence_offsets = vec![Vec::new(); names.len()];
    collect_divergence_offsets(names, &order, &mut divergence_offsets);
    order.reverse();
    collect_divergence_offsets(names, &order, &mut divergence_offsets);

    let abbreviated: Vec<String> = names
        .iter()
        .zip(divergence_offsets)
        .map(|(name, divergence_offsets)| elide_name(name, divergence_offsets))
        .collect();
    let mut occurrence_counts = HashMap::<&str, usize>::new();
    for name in &abbreviated {
        *occurrence_counts.entry(name).or_default() += 1;
    }
    let choose =
        |(abbreviated, &name): (&String, &&str)| match occurrence_counts[abbreviated.as_str()] {
            1 => abbreviated.clone(),
            _ => name.to_owned(),
        };
    abbreviated.iter().zip(names).map(choose).collect()
}

/// Records, for each long name, the offsets at which it diverges from the names before it in
/// `order`.
fn collect_divergence_offsets(
    names: &[&str],
    order: &[usize],
    divergence_offsets: &mut [Vec<usize>],
) {
    let mut offset_stack: Vec<usize> = Vec::new();
    for pair in order.windows(2) {
        let (previous_name, name) = (names[pair[0]], names[pair[1]]);
        let common_prefix_length = previous_name
            .bytes()
            .zip(name.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        offset_stack
            .truncate(offset_stack.partition_point(|&offset| offset < common_prefix_length));
        offset_stack.push(common_prefix_length);
        if name.len() > MAX_UNABBREVIATED_CHARS {
            divergence_offsets[pair[1]].extend(&offset_stack);
        }
    }
}

fn elide_name(name: &str, mut divergence_offsets: Vec<usize>) -> String {
    if name.chars().count() <= MAX_UNABBREVIATED_CHARS {
        return name.to_owned();
    }
    divergence_offsets.sort_unstable();
    let prefix_end = name
        .char_indices()
        .nth(KEPT_PREFIX_CHARS)
        .map_or(name.len(), |(offset, _)| offset);
    let mut kept_ranges = vec![Range {
        start: 0,
        end: find_word_range(name, prefix_end).end,
    }];
    let tail = Range {
        start: name.len(),
        end: name.len(),
    };
    for word in divergence_offsets
        .into_iter()
        .map(|divergence_offset| find_word_range(name, divergence_offset))
        .chain([tail])
    {
        match kept_ranges.last_mut() {
            Some(last) if word.start <= last.end + WORD_BOUNDARY_RANGE => {
                last.end = last.end.max(word.end)
            }
            _ => kept_ranges.push(word),
        }
    }
    let pieces: Vec<&str> = kept_ranges
        .into_iter()
        .map(|range| name[range].trim())
        .collect();
    pieces.join(" … ").trim_end().to_owned()
}

/// Returns the range of the word at `offset`, limited to `WORD_BOUNDARY_RANGE` bytes on each side.
fn find_word_range(name: &str, offset: usize) -> Range<usize> {
    let low = name.floor_char_boundary(offset.saturating_sub(WORD_BOUNDARY_RANGE));
    let high = name.ceil_char_boundary(offset + WORD_BOUNDARY_RANGE);
    let before = &name[low..name.floor_char_boundary(offset)];
    // A divergence at a space belongs to the following word.
    let next = name.ceil_char_boundary(offset + 1);
    Range {
        start: before.rfind(' ').map_or(low, |space| low + space + 1),
        end: name[next..high]
            .find(' ')
            .map_or(high, |space| next + space),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn abbreviation_keeps_prefix_and_distinguishing_words() {
        let names = [
            "worker <*> could not renew the lease on partition <*> of topic <*> because it expired",
            "worker <*> could not renew the lease on partition <*> of topic <*> because nobody answered the request",
            "checkpoint <*> was written to the archive after <*> seconds and <*> attempts",
            "done",
        ];
        assert_eq!(
            abbreviate_names(&names),
            [
                "worker <*> could not renew the lease on partition … it expired",
                "worker <*> could not renew the lease on partition … nobody …",
                "checkpoint <*> was written to the archive after …",
                "done",
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn abbreviation_preserves_distinctness(
            names in prop::collection::btree_set("(x{30}|é{12}| |…|a){0,9}", 0..12),
        ) {
            let names: Vec<&str> = names.iter().map(String::as_str).collect();
            let abbreviated: std::collections::BTreeSet<String> = abbreviate_names(&names).into_iter().collect();
            prop_assert_eq!(abbreviated.len(), names.len());
        }
    }
}
