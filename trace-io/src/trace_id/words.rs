//! What the name of a field, and the form of a value, indicate about its role.

/// The evidence from a field's name or a value's form.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// A time, a measurement or a secret, which is not even listed as a candidate.
    NonIdentifier,
    /// A user, a host or a span. It is listed as a candidate, but never selected.
    OtherEntity,
    Neutral,
    /// An identifier of an unknown entity.
    Identifier,
    /// A unit of work, such as a job or a session.
    UnitOfWork,
    /// A request or a trace.
    Trace,
}

const WORD_LISTS: [(Evidence, &str); 4] = [
    (
        Evidence::NonIdentifier,
        "time timestamp ts date datetime at day month year hour duration dur elapsed latency took \
         ms us ns sec seconds size len length bytes count total amount price cost qty quantity \
         status code level line lineno offset attempt retries version password secret token",
    ),
    (
        Evidence::OtherEntity,
        "user username userid uid euid gid usr login account customer tenant owner email \
         resource host hostname rhost node server pod ip addr address client peer port sport dport \
         span spanid parent parentid parentspanid",
    ),
    (
        Evidence::UnitOfWork,
        "session sess sid job task order transaction txn tx xid conn connection call flow \
         workflow run execution invocation ticket incident instance block blk",
    ),
    (
        Evidence::Trace,
        "trace traceid request requestid req reqid rid correlation correlationid corr cid case",
    ),
];
const IDENTIFIER_SUFFIXES: &str = "id uuid guid no nr num number key ref name";

fn is_listed(word: &str, list: &str) -> bool {
    (list.split(' ')).any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The words of a snake-case, kebab-case, dotted or camel-case `name`, from the last to the first.
fn iter_words_reversed(mut name: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        name = name.trim_end_matches(|character: char| !character.is_ascii_alphabetic());
        let is_boundary = |[first, second]: &[u8; 2]| {
            !first.is_ascii_alphabetic()
                || first.is_ascii_lowercase() && second.is_ascii_uppercase()
        };
        let boundary = name.as_bytes().array_windows().rposition(is_boundary);
        let (rest, word) = name.split_at(boundary.map_or(0, |index| index + 1));
        name = rest;
        (!word.is_empty()).then_some(word)
    })
}

/// Classifies a field by its head noun, which is `user` in `request_user_id`.
pub(super) fn classify_name(name: &str) -> Evidence {
    let mut evidence = Evidence::Neutral;
    for word in iter_words_reversed(name) {
        if !is_listed(word, IDENTIFIER_SUFFIXES) {
            let list = WORD_LISTS.iter().find(|(_, list)| is_listed(word, list));
            return list.map_or(evidence, |&(evidence, _)| evidence);
        }
        if !word.eq_ignore_ascii_case("name") {
            evidence = Evidence::Identifier;
        }
    }
    evidence
}

/// Classifies `value` by its form alone.
pub(super) fn classify_value(value: &str) -> Evidence {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let host = value.split(':').next().unwrap_or(value);
    let is_address = host.split('.').count() == 4 && host.split('.').all(is_number);
    let is_decimal = (value.split_once('.')).is_some_and(|(whole, fraction)| {
        is_number(whole.trim_start_matches('-')) && is_number(fraction)
    });
    let is_epoch =
        matches!(value.len(), 10 | 13) && is_number(value) && ("11".."21").contains(&&value[..2]);
    let unit = value.trim_start_matches(|character: char| matches!(character, '0'..='9' | '.'));
    let has_unit = unit.len() < value.len() && is_listed(unit, "ns us ms s kb mb gb");
    let is_time = value.contains([':', '-', '/', '.'])
        && (crate::time::has_date(value) || crate::time::is_time_of_day(value));
    if is_address || value.contains('@') {
        Evidence::OtherEntity
    } else if is_decimal || is_epoch || has_unit || is_time || value.starts_with('/') {
        Evidence::NonIdentifier
    } else if value.len() >= 12 && value.bytes().filter(u8::is_ascii_digit).count() >= 4 {
        Evidence::Identifier
    } else {
        Evidence::Neutral
    }
}

/// Combines the evidence from a field's name with that from one of its values.
pub(super) fn combine_evidence(name: Evidence, value: Evidence) -> Evidence {
    if name >= Evidence::UnitOfWork || name.min(value) >= Evidence::Neutral {
        name.max(value)
    } else {
        name.min(value)
    }
}
