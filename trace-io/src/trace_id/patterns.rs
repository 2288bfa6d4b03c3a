//! The candidate trace ids of free text: regular expressions that its values suggest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::ranking::Ranking;
use super::scoring::{Candidate, Occurrence, hash_event};
use super::words::{Evidence, classify_name, classify_value, combine_evidence};
use crate::text::{compile_constant, strip_ansi_escapes};
use crate::time::{self, TimestampMatch};

/// A value, which may have inner punctuation, and a value that has a digit.
const VALUE: &str = r"\w+(?:[-.:@]+\w+)*";
const NUMBERED_VALUE: &str = r"[A-Za-z_-]*\d\w*(?:[-.:@]+\w+)*";
/// What replaces [`NUMBERED_VALUE`] where no word can be mistaken for a value.
const RELAXED_VALUE: &str = r"-?\w+(?:[-.:@]+\w+)*";
/// The number of lines, evenly spaced in the sample, from which patterns are derived.
const MAX_PROPOSAL_LINES: usize = 500;
const MAX_PATTERN_COUNT: usize = 24;
/// Only this many bytes of a line suggest patterns.
const MAX_SCANNED_BYTES: usize = 2000;
/// The highest index of a field that is selected by its position.
const MAX_FIELD_INDEX: usize = 8;

static VALUE_PATTERN: LazyLock<Regex> =
    LazyLock::new(|| compile_constant(&format!("(?-u){VALUE}")));

/// How a pattern locates its value. The more specific kinds come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Locator {
    /// After a key, in lower case here: `req=7`, `"job": "7"`, `order #7`, `sshd[7]`.
    Key(String),
    /// In a syslog tag.
    ProcessId,
    /// By a constant prefix that is part of the value: `blk_7`, `req-7`.
    Prefix(String),
    /// By its form, given as a regular expression: every match, or the one with the given index.
    Form(String, Option<usize>),
    /// After this number of the delimiter, where a space stands for any white space.
    Position(char, usize),
}

#[derive(Default)]
struct Proposal<'a> {
    occurrence_count: usize,
    values: BTreeSet<&'a str>,
    /// The spellings of a key, and the texts between it and the value.
    keys: BTreeSet<&'a str>,
    separators: BTreeSet<&'a str>,
}

/// Ranks the patterns that could select the trace id in `sample`, the start of a raw log.
pub(crate) fn rank_log_patterns(sample: &str) -> Ranking {
    let mut texts: Vec<_> = sample.lines().map(strip_ansi_escapes).collect();
    // Indented lines without a timestamp continue a record, as the frames of a stack trace do.
    texts.retain(|text| {
        text.starts_with(|first: char| !first.is_whitespace())
            || time::find_timestamp(text).is_some()
    });
    let lines: Vec<_> = texts.iter().map(|text| &**text).enumerate().collect();
    let event_hashes: Vec<_> = texts.iter().map(|text| hash_event(text)).collect();
    Ranking::new(&list_pattern_candidates(&lines), &event_hashes)
}

/// The candidates in `lines`, each of which is a line index and a text.
pub(super) fn list_pattern_candidates<'a>(lines: &[(usize, &'a str)]) -> Vec<Candidate<'a>> {
    let mut proposals = BTreeMap::new();
    // Runs of consecutive lines avoid aliasing with a log whose events are periodic.
    let runs = lines
        .chunks(25)
        .step_by(lines.len() / MAX_PROPOSAL_LINES + 1);
    for (_, text) in runs.flatten() {
        add_proposals(text, &mut proposals);
    }
    let mut frequent: Vec<_> = (proposals.iter())
        .filter(|(_, proposal)| proposal.values.len() > 1)
        .filter(|(_, proposal)| {
            proposal.occurrence_count * 20 >= lines.len().min(MAX_PROPOSAL_LINES)
        })
        .collect();
    frequent.sort_by_key(|(locator, proposal)| {
        let is_positional = matches!(locator, Locator::Position(..));
        Reverse(
            proposal.occurrence_count.min(10 * proposal.values.len()) >> u8::from(is_positional),
        )
    });
    frequent.truncate(MAX_PATTERN_COUNT);
    frequent.sort_by_key(|&(locator, _)| locator);
    let times: Vec<_> = (lines.iter().map(|(_, text)| time::find_timestamp(text))).collect();
    let evaluate = |(locator, proposal): (&Locator, &Proposal<'_>)| {
        let (pattern, weight) = build_pattern(locator, proposal, &proposals);
        let relaxed_pattern = pattern.replace(NUMBERED_VALUE, RELAXED_VALUE);
        // ASCII classes compile and match many times faster.
        let regex = regex::bytes::RegexBuilder::new(&relaxed_pattern)
            .unicode(false)
            .build();
        let regex = regex.ok()?;
        let mut occurrences: Vec<Occurrence<'_>> = Vec::new();
        let mut last_key = ("", Evidence::Neutral);
        for (&(line_index, text), time) in lines.iter().zip(&times) {
            let first_index = occurrences.len();
            for captures in regex.captures_iter(text.as_bytes()).take(MAX_FIELD_INDEX) {
                let range = captures.get(1)?.range();
                let value = text.get(range.clone())?;
                if occurrences[first_index..]
                    .iter()
                    .any(|found| found.value == value)
                {
                    continue;
                }
                let key = find_name(&text[..range.start], value);
                if key != last_key.0 {
                    last_key = (key, classify_name(key));
                }
                let evidence = classify_header_field(text, range, time.as_ref())
                    .unwrap_or_else(|| combine_evidence(last_key.1, classify_value(value)));
                occurrences.push(Occurrence {
                    line_index,
                    value,
                    evidence,
                });
            }
        }
        let needs_digit = pattern != relaxed_pattern && has_words_among_ids(&occurrences);
        occurrences.retain(|found| !needs_digit || has_digit(found.value));
        let pattern = if needs_digit {
            pattern
        } else {
            relaxed_pattern
        };
        Some(Candidate {
            selector: simplify_pattern(&pattern, &occurrences),
            weight,
            occurrences,
        })
    };
    frequent.into_iter().filter_map(evaluate).collect()
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether some values without a digit are words, as in `job 7` and `job queued`, rather than
/// random ids, which have the length of the others.
fn has_words_among_ids(occurrences: &[Occurrence<'_>]) -> bool {
    let values = occurrences.iter().map(|found| found.value);
    let (ids, words): (Vec<_>, Vec<_>) = values.partition(|value| has_digit(value));
    let lettered_ids = ids.iter().filter(|id| id.contains(char::is_alphabetic));
    let id_lengths: BTreeSet<_> = lettered_ids.map(|id| id.len()).collect();
    id_lengths.is_empty() || words.iter().any(|word| !id_lengths.contains(&word.len()))
}

/// Classifies the value at `range` of `text` if it is the time, or syslog's host or process id.
fn classify_header_field(
    text: &str,
    range: Range<usize>,
    time: Option<&TimestampMatch>,
) -> Option<Evidence> {
    let time = time?;
    if time.range.contains(&range.start) {
        return Some(Evidence::NonIdentifier);
    }
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let next_word = after.split_whitespace().next().unwrap_or_default();
    if time.is_syslog() && range.start == time.range.end + 1 && next_word.ends_with([':', ']']) {
        return Some(Evidence::OtherEntity);
    }
    let is_tag = before.ends_with('[') && !before.ends_with(" [") && after.starts_with("]:");
    is_tag.then_some(Evidence::UnitOfWork)
}

/// The key at the end of `before`, and the separator between it and the value that follows.
fn split_key(before: &str) -> Option<(&str, &str)> {
    let head = before.trim_end_matches([' ', '=', ':', '"', '\'', '\\', '#', '>', '[', '(']);
    let is_key_character =
        |character: char| character.is_ascii_alphanumeric() || "_-.".contains(character);
    let key = &head[head.trim_end_matches(is_key_character).len()..];
    let key = key.trim_start_matches(['-', '.']);
    let separator = &before[head.len()..];
    let is_key = key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    // In `INFO [a1]` and `done: [a1]`, the bracket starts a field of its own.
    let is_detached = separator.contains(" [") || separator.contains(" (");
    (is_key && !is_detached && (1..=6).contains(&separator.len())).then_some((key, separator))
}

/// The alphabetic prefix of a `value` such as `blk_7` or `T7`, with its separator.
fn find_prefix(value: &str) -> Option<&str> {
    let length = value.bytes().take_while(u8::is_ascii_alphabetic).count();
    let rest = &value.as_bytes()[length..];
    match rest {
        _ if length == 0 || !rest.iter().any(u8::is_ascii_digit) => None,
        [b'-' | b'_', ..] => Some(&value[..=length]),
        _ => rest
            .iter()
            .all(u8::is_ascii_digit)
            .then(|| &value[..length]),
    }
}

/// The name of `value`: the key at the end of `before` if it is assigned, and otherwise the value's
/// own prefix or the preceding word.
fn find_name<'a>(before: &'a str, value: &'a str) -> &'a str {
    match (split_key(before), find_prefix(value)) {
        (Some((key, separator)), _) if separator.contains('=') => key,
        (_, Some(prefix)) if classify_name(prefix) != Evidence::Neutral => prefix,
        (Some((key, separator)), _) if separator != "[" => key,
        _ => "",
    }
}

/// The regular expression of a UUID or a hexadecimal `value`.
fn describe_form(value: &str) -> Option<String> {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && value.split('-').all(is_hex) {
        return Some("[0-9a-fA-F]{8}-[0-9a-fA-F-]{27}".to_owned());
    }
    (value.len() >= 6 && is_hex(value) && value.contains(char::is_alphabetic))
        .then(|| format!("[0-9a-fA-F]{{{}}}", value.len()))
}

fn add_proposals<'a>(text: &'a str, proposals: &mut BTreeMap<Locator, Proposal<'a>>) {
    let text = &text[..text.floor_char_boundary(MAX_SCANNED_BYTES)];
    let time_range = time::find_timestamp(text).map_or(0..0, |found| found.range);
    let mut forms = Vec::new();
    for found in VALUE_PATTERN.find_iter(text) {
        let (mut before, mut value) = (&text[..found.start()], found.as_str());
        // `job:7` is a key and a value, whereas `fe80::1` and `10:00` are values.
        if let Some((key, rest)) = value.split_once(':')
            && !has_digit(key)
        {
            (before, value) = (&text[..found.end() - rest.len()], rest);
        }
        if time_range.contains(&found.start()) || classify_value(value) == Evidence::NonIdentifier {
            continue;
        }
        let has_digit = has_digit(value);
        let mut locators = Vec::new();
        let key = split_key(before).filter(|(key, separator)| {
            (has_digit || separator.contains(['=', '"']))
                && classify_name(key) != Evidence::NonIdentifier
        });
        locators.extend(key.map(|(key, _)| Locator::Key(key.to_ascii_lowercase())));
        if before.ends_with('[') && text[found.end()..].starts_with("]:") {
            locators.push(Locator::ProcessId);
        }
        if let Some(form) = describe_form(value) {
            let index = forms.iter().filter(|&earlier| *earlier == form).count();
            locators.extend([None, Some(index)].map(|index| Locator::Form(form.clone(), index)));
            forms.push(form);
        } else {
            locators.extend(find_prefix(value).map(|prefix| Locator::Prefix(prefix.to_owned())));
        }
        locators.extend(find_position(before).filter(|_| has_digit));
        for locator in locators {
            let proposal = proposals.entry(locator).or_default();
            proposal.occurrence_count += 1;
            proposal.values.insert(value);
            proposal.keys.extend(key.map(|(key, _)| key));
            (proposal.separators).extend(key.map(|(_, separator)| separator));
        }
    }
}

/// The position of the value that follows `before`, if it starts one of the first fields.
fn find_position(before: &str) -> Option<Locator> {
    let (delimiter, index) = match before.trim_end().chars().next_back() {
        Some(delimiter @ ('[' | '|' | ',')) => (delimiter, before.matches(delimiter).count()),
        _ => {
            let fields = before
                .strip_suffix(['(', '<', '{', '#', '"'])
                .unwrap_or(before);
            let starts_field = fields.is_empty() || fields.ends_with([' ', '\t']);
            (
                ' ',
                starts_field.then(|| fields.split_whitespace().count())?,
            )
        }
    };
    (index <= MAX_FIELD_INDEX).then_some(Locator::Position(delimiter, index))
}

/// The regular expression for `locator`, and its weight.
fn build_pattern(
    locator: &Locator,
    proposal: &Proposal<'_>,
    proposals: &BTreeMap<Locator, Proposal<'_>>,
) -> (String, f64) {
    let escape = |text: &str| regex::escape(text).replace(r"\-", "-").replace(r"\#", "#");
    let join_alternatives = |texts: &BTreeSet<&str>| {
        let alternatives: Vec<_> = texts.iter().map(|text| escape(text)).collect();
        match &alternatives[..] {
            [only] => only.clone(),
            _ => format!("(?:{})", alternatives.join("|")),
        }
    };
    match locator {
        Locator::Key(key) => {
            // `\bid=` would also match in `span.id=`.
            let is_suffix = proposals.keys().any(|other| {
                matches!(other, Locator::Key(other)
                    if other.strip_suffix(key).is_some_and(|rest| rest.ends_with(['-', '.'])))
            });
            let boundary = if is_suffix { r"(?:^|[^\w.-])" } else { r"\b" };
            let is_assigned =
                (proposal.separators.iter()).all(|text| text.contains(['=', '"', '[']));
            let (value, weight) = if is_assigned {
                (VALUE, 1.0)
            } else {
                (NUMBERED_VALUE, 0.95)
            };
            let [keys, separators] = [&proposal.keys, &proposal.separators].map(join_alternatives);
            (format!("{boundary}{keys}{separators}({value})"), weight)
        }
        Locator::ProcessId => (r"\[(\d+)\]:".to_owned(), 0.97),
        Locator::Prefix(prefix) if prefix.ends_with(['-', '_']) => {
            (format!(r"\b({prefix}{NUMBERED_VALUE})"), 0.96)
        }
        Locator::Prefix(prefix) => (format!(r"\b({prefix}\d+)\b"), 0.9),
        Locator::Form(form, None) => (format!(r"\b({form})\b"), 0.92),
        Locator::Form(form, Some(0)) => (format!(r"^.*?\b({form})\b"), 0.88),
        Locator::Form(form, Some(index)) => (
            format!(r"^(?:.*?\b{form}\b){{{index}}}.*?\b({form})\b"),
            0.85,
        ),
        Locator::Position(' ', index) => (
            format!(r#"^\s*(?:\S+\s+){{{index}}}[(<{{#"]?({NUMBERED_VALUE})"#),
            0.8,
        ),
        Locator::Position(delimiter, index) => {
            let delimiter = escape(&delimiter.to_string());
            let fields = format!("(?:[^{delimiter}]*{delimiter}){{{index}}}");
            (format!("^{fields} *({NUMBERED_VALUE})"), 0.85)
        }
    }
}

/// Removes from `pattern` the sign and the inner punctuation that no value in `occurrences` has.
fn simplify_pattern(pattern: &str, occurrences: &[Occurrence<'_>]) -> String {
    const INNER_PUNCTUATION: &str = r"(?:[-.:@]+\w+)*";
    let has_any = |characters: &[char]| {
        (occurrences.iter()).any(|occurrence| occurrence.value.contains(characters))
    };
    let has_sign =
        |found: &Occurrence<'_>| found.value.starts_with('-') || found.value.contains("_-");
    let pattern = match occurrences.iter().any(has_sign) {
        true => pattern.to_owned(),
        false => pattern.replace(r"-?\w", r"\w"),
    };
    let is_number = |found: &Occurrence<'_>| found.value.bytes().all(|byte| byte.is_ascii_digit());
    if pattern.contains(NUMBERED_VALUE) && occurrences.iter().all(is_number) {
        pattern.replace(NUMBERED_VALUE, r"\d+\b")
    } else if has_any(&['.', ':', '@']) {
        pattern
    } else if has_any(&['-']) {
        (pattern.replace(&format!(r"\w+{INNER_PUNCTUATION}"), r"\w[\w-]*"))
            .replace(&format!(r"\w*{INNER_PUNCTUATION}"), r"[\w-]*")
    } else {
        pattern.replace(INNER_PUNCTUATION, "")
    }
}
