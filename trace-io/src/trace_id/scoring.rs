//! Scores a candidate trace id by the distribution of its values over the sampled lines.

use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;

use super::words::Evidence;

/// One value of a candidate in one line or record.
pub(super) struct Occurrence<'a> {
    pub(super) line_index: usize,
    pub(super) value: &'a str,
    pub(super) evidence: Evidence,
}

/// A field or a pattern, with its occurrences in line order.
pub(super) struct Candidate<'a> {
    /// The value of `--trace-id` that selects it.
    pub(super) selector: String,
    /// A factor of at most 1, which is lower for a selector that is less specific.
    pub(super) weight: f64,
    pub(super) occurrences: Vec<Occurrence<'a>>,
}

pub(super) struct Score {
    /// About 1 for an ideal trace id, and about 0 for a field whose values are random.
    pub(super) value: f64,
    pub(super) evidence: Evidence,
    pub(super) value_count: usize,
    /// The number of lines that have the field.
    pub(super) line_count: usize,
}

/// A hash of the words of `message` that have no digit, which approximates its event.
pub(super) fn hash_event(message: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    (message.split(|character: char| !character.is_alphanumeric() && character != '-'))
        .filter(|word| word.chars().all(char::is_alphabetic))
        .for_each(|word| word.hash(&mut hasher));
    hasher.finish()
}

/// Scores `candidate`. `event_hashes` identifies the event of each sampled line.
pub(super) fn score_candidate(candidate: &Candidate<'_>, event_hashes: &[u64]) -> Option<Score> {
    let occurrences = &candidate.occurrences;
    let mut traces: IndexMap<&str, Vec<usize>, DefaultHashBuilder> = IndexMap::default();
    for occurrence in occurrences {
        (traces.entry(occurrence.value).or_default()).push(occurrence.line_index);
    }
    if traces.len() < 2 {
        return None;
    }
    let mut evidence: Vec<_> = occurrences.iter().map(|found| found.evidence).collect();
    let evidence = *evidence.select_nth_unstable(occurrences.len() / 2).1;
    let line_count = (occurrences.chunk_by(|a, b| a.line_index == b.line_index)).count();
    let (value_count, occurrence_count) = (traces.len() as f64, occurrences.len() as f64);
    let repeated: Vec<&[usize]> = (traces.values().map(Vec::as_slice))
        .filter(|lines| lines.len() > 1)
        .collect();

    // These are weighted by lines, so that one value on most lines is not hidden by many rare ones.
    let squared_lengths = traces.values().map(|lines| lines.len().pow(2) as f64);
    let typical_length = squared_lengths.sum::<f64>() / occurrence_count;
    let effective_count = occurrence_count / typical_length;

    let coverage = line_count as f64 / event_hashes.len() as f64;
    let ids_per_line = occurrence_count / line_count as f64;
    let mut repetition = 1.0 - value_count / occurrence_count;
    let mut locality = measure_locality(&repeated, event_hashes.len());
    let (variety, start_agreement) = measure_event_structure(&repeated, event_hashes);
    // Traces that overlap for the whole sample are recognised by their name or their common start.
    if evidence >= Evidence::UnitOfWork && variety > 0.3 || variety > 0.8 && start_agreement > 0.8 {
        locality = locality.max(0.6);
    }
    // A log that was sampled by line retains few lines of each trace.
    if evidence >= Evidence::UnitOfWork && repeated.len() >= 2 {
        repetition = repetition.max(0.4);
    }
    let cardinality = effective_count / (effective_count + 1.0);
    let brevity = 1.0 / (1.0 + typical_length / (20.0 * effective_count + 50.0));
    let name_factor = match evidence {
        Evidence::NonIdentifier => return None,
        Evidence::OtherEntity | Evidence::Neutral => 1.0,
        Evidence::Identifier => 1.1,
        Evidence::UnitOfWork => 1.25,
        Evidence::Trace => 1.5,
    };
    let distribution = coverage * repetition.sqrt() * locality * cardinality * brevity;
    let is_mostly_unique = repetition < 0.25;
    let factor = candidate.weight * name_factor * if is_mostly_unique { 0.4 } else { 1.0 };
    Some(Score {
        value: distribution * (0.6 + 0.4 * variety) * factor / ids_per_line.sqrt(),
        evidence,
        value_count: traces.len(),
        line_count,
    })
}

/// 1 if the lines of each trace are adjacent, and 0 if they are as far apart as random lines among
/// `total_line_count`. It is the mean over the lines of `traces`.
fn measure_locality(traces: &[&[usize]], total_line_count: usize) -> f64 {
    let (mut sum, mut weight) = (0.0, 0.0);
    for lines in traces {
        let length = lines.len() as f64;
        let span = (lines[lines.len() - 1] - lines[0]) as f64;
        let random_span = (total_line_count + 1) as f64 * (length - 1.0) / (length + 1.0);
        let excess = (span - (length - 1.0)) / (random_span - (length - 1.0)).max(1.0);
        sum += length * (1.0 - excess);
        weight += length;
    }
    (sum / f64::max(weight, 1.0)).max(0.0)
}

/// The share of the lines of `traces` whose event is new in their trace, and the share of `traces`
/// that start with the most frequent first event.
fn measure_event_structure(traces: &[&[usize]], event_hashes: &[u64]) -> (f64, f64) {
    let mut start_counts: HashMap<u64, usize> = HashMap::new();
    let mut events = HashSet::new();
    let mut line_count = 0;
    for (trace_index, lines) in traces.iter().enumerate() {
        *start_counts.entry(event_hashes[lines[0]]).or_default() += 1;
        events.extend(lines.iter().map(|&line| (trace_index, event_hashes[line])));
        line_count += lines.len();
    }
    let start_count = start_counts.into_values().max().unwrap_or(0);
    (
        events.len() as f64 / line_count.max(1) as f64,
        start_count as f64 / traces.len().max(2) as f64,
    )
}
