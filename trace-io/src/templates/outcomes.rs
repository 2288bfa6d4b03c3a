//! Classifies the fields of a message by their form and key. A field is one item of the message,
//! so one wildcard of its template.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use hashbrown::HashMap;

use super::keywords::{self, KeywordKind, is_in_list_ignore_case, is_log_level};
use super::lexer::{self, Token, TokenKind, VALUE_WILDCARD};

/// The evidence that a field is an outcome, before its values are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum FieldKind {
    /// Its key or position identifies an outcome, as in `status=200` and `0 errors`.
    Outcome,
    /// Neither form nor key identifies it, so only the distribution of its values can.
    Unclassified,
}

/// The range of atoms of each item.
pub(super) fn split_items<'a>(atoms: &'a [Token<'_>]) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = atoms.get(start..).filter(|rest| !rest.is_empty())?;
        let item = start..start + lexer::measure_item(rest);
        start = item.end;
        Some(item)
    })
}

/// The index and kind of the atom in `item` that is most likely an outcome. Returns `None` if all
/// its atoms are ids, sizes, durations or the like.
pub(super) fn find_candidate(
    atoms: &[Token<'_>],
    item: Range<usize>,
) -> Option<(usize, FieldKind)> {
    item.filter_map(|index| Some((index, classify_field(atoms, index)?)))
        .min_by_key(|&(_, kind)| kind != FieldKind::Outcome)
}

/// The text that an outcome wildcard takes in the event name.
pub(super) fn get_field_value<'a>(atoms: &[Token<'a>], item: Range<usize>) -> Cow<'a, str> {
    let candidate = find_candidate(atoms, item.clone()).map(|(index, _)| index);
    match candidate.or((item.len() == 1).then_some(item.start)) {
        Some(index) if atoms[index].kind == TokenKind::Path => atoms[index].to_masked_text(),
        Some(index) if index > item.start => {
            format!("{VALUE_WILDCARD} {}", atoms[index].text).into()
        }
        Some(index) => atoms[index].text.into(),
        None => VALUE_WILDCARD.into(),
    }
}

/// Appends `text` to `output` with each value masked, unless its key identifies it as an outcome.
pub(super) fn write_with_masked_values(text: &str, output: &mut String) {
    let atoms = lexer::tokenize_message(text);
    for item in split_items(&atoms) {
        let first = atoms[item.start];
        output.extend(first.has_leading_space.then_some(' '));
        output.push_str(&match find_candidate(&atoms, item.clone()) {
            Some((_, FieldKind::Outcome)) => get_field_value(&atoms, item),
            _ => first.to_masked_text(),
        });
    }
}

pub(super) fn classify_field(atoms: &[Token<'_>], index: usize) -> Option<FieldKind> {
    let Token {
        text, kind: class, ..
    } = atoms[index];
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    if class == TokenKind::Punctuation
        || class == TokenKind::Value && !is_integer && !is_error_code(text)
    {
        return None;
    }
    let (key, is_assigned) = find_key(atoms, index);
    let key_role = get_key_role(key);
    let next_word = find_next_word(atoms, index);
    let is_keyed = matches!(key_role, Some(WordRole::Outcome | WordRole::Failure));
    // `returned 5 rows` has a unit, but in `status 200 bytes 512` the next word is a key.
    let may_have_unit = !is_keyed || !is_assigned && key.ends_with("ed");
    let next_role = get_word_role(next_word).filter(|_| may_have_unit);
    if is_integer && (lexer::is_unit(next_word) || next_role == Some(WordRole::Measure)) {
        return None;
    }
    // `code 483920` is a one-time code, not an error code.
    let is_one_time_code = is_integer && (6..=8).contains(&digits.len());
    if is_keyed && !is_one_time_code {
        return Some(FieldKind::Outcome);
    }
    let is_small_integer = is_integer && digits.len() <= 3;
    // `3 failed` and `found 3 errors` are counts, but `job 3 failed` has an id.
    let counts_failures = next_role == Some(WordRole::Failure)
        && !is_assigned
        && (key.is_empty() || next_word.ends_with('s'));
    if is_small_integer && (counts_failures || key_role.is_none() && is_http_status(atoms, index)) {
        return Some(FieldKind::Outcome);
    }
    if key_role.is_some() {
        return None;
    }
    let is_unclassified = match class {
        // A process id precedes the level, and a line number follows the file name.
        TokenKind::Value => {
            let previous = index
                .checked_sub(1)
                .map_or("", |previous| atoms[previous].text);
            let is_line_number =
                previous == ":" && !atoms[index].has_leading_space && key.contains('.');
            let is_subscript = previous == "[" && !atoms[index - 1].has_leading_space;
            let is_date = crate::time::is_calendar_word(previous);
            is_small_integer
                && !(is_log_level(next_word) || is_line_number || is_subscript || is_date)
        }
        TokenKind::Word => is_assigned,
        TokenKind::Path => true,
        TokenKind::NumberedWord | TokenKind::Punctuation => false,
    };
    is_unclassified.then_some(FieldKind::Unclassified)
}

/// The word before the atom at `index`, and whether `=` or `:` links the two.
fn find_key<'a>(atoms: &[Token<'a>], index: usize) -> (&'a str, bool) {
    let mut is_assigned = false;
    for atom in atoms[..index].iter().rev().take(5) {
        match (atom.kind, atom.text) {
            (_, "=" | ":") => is_assigned = true,
            (_, "\"" | "'" | "\\" | "(" | "[" | "#" | ">" | "with" | "of" | "is" | "was") => {}
            (TokenKind::Word | TokenKind::NumberedWord, key) => {
                return (key.trim_matches('\\'), is_assigned);
            }
            _ => break,
        }
    }
    ("", false)
}

/// The atom after `index`, unless it is the key of the next field.
fn find_next_word<'a>(atoms: &[Token<'a>], index: usize) -> &'a str {
    match &atoms[index + 1..] {
        [_, link, _, ..] if matches!(link.text, "=" | ":") => "",
        [next, ..] => next.text,
        [] => "",
    }
}

/// The last word of a snake-case, kebab-case, dotted or camel-case key.
fn get_last_segment(key: &str) -> &str {
    let key = key.rsplit(['_', '-', '.']).next().unwrap_or(key);
    let boundary = (key.as_bytes().array_windows())
        .rposition(|[first, second]| first.is_ascii_lowercase() && second.is_ascii_uppercase());
    &key[boundary.map_or(0, |index| index + 1)..]
}

/// What a key, or the unit after a number, says about a field.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WordRole {
    Outcome,
    Failure,
    Identifier,
    /// The key or the unit of a size or a duration.
    Measure,
}

fn get_word_role(word: &str) -> Option<WordRole> {
    const OUTCOMES: &str = "status statuscode code exitcode errcode errorcode returncode retcode \
        rcode errno rc ret retval exit exited returned responded result outcome signal sqlstate \
        hresult http resp level severity";
    const FAILURES: &str = "err errs error errors fail fails failed failure failures warnings \
        timeouts rejected dropped";
    const IDENTIFIERS: &str = "id pid ppid tid uid euid gid sid uuid port thread worker process \
        node instance pod container session conn connection req request job task order name email \
        tenant version build revision line lineno seq sequence index offset fd partition shard \
        page year month day date";
    const MEASURES: &str = "size len length byte bytes kb mb gb bits chars count total amount \
        price qty quantity item items row rows record records entries files lines results \
        messages objects percent % time duration dur elapsed latency rt uptime age ttl ns us ms s \
        cpu cpus cores memory sec secs second seconds millis milliseconds min minutes hours days";
    static ROLES: LazyLock<HashMap<&[u8], WordRole>> = LazyLock::new(|| {
        let lists = [
            (OUTCOMES, WordRole::Outcome),
            (FAILURES, WordRole::Failure),
            (IDENTIFIERS, WordRole::Identifier),
            (MEASURES, WordRole::Measure),
        ];
        (lists.into_iter())
            .flat_map(|(words, role)| words.split(' ').map(move |word| (word.as_bytes(), role)))
            .collect()
    });
    let mut buffer = [0; 16];
    let lower_case = buffer.get_mut(..word.len())?;
    lower_case.copy_from_slice(word.as_bytes());
    lower_case.make_ascii_lowercase();
    ROLES.get(&*lower_case).copied()
}

/// The role of the last segment of `key`. `error_count` has the role of `error`.
fn get_key_role(key: &str) -> Option<WordRole> {
    let suffix = get_last_segment(key);
    let qualifier = key[..key.len() - suffix.len()].trim_end_matches(['_', '-', '.']);
    if is_in_list_ignore_case(suffix, &["count", "total"])
        && get_word_role(get_last_segment(qualifier)) == Some(WordRole::Failure)
    {
        return Some(WordRole::Failure);
    }
    if is_in_list_ignore_case(key, &["took", "after", "in"]) {
        return Some(WordRole::Measure);
    }
    let names_entity = || {
        matches!(
            keywords::classify_keyword(suffix),
            Some(KeywordKind::Noun | KeywordKind::Preposition)
        )
    };
    get_word_role(suffix).or_else(|| names_entity().then_some(WordRole::Identifier))
}

/// A code such as `0x80070005`, `E1234`, `ORA-00942` or `1/FAILURE`.
fn is_error_code(text: &str) -> bool {
    let is_code_byte = |byte: u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'/');
    let is_symbolic = text.contains(|character: char| character.is_ascii_uppercase())
        && text.bytes().all(is_code_byte);
    text.len() <= 16 && (text.starts_with("0x") || is_symbolic)
}

/// Whether the atom at `index` is in the range of HTTP statuses and adjoins a request or a reason.
fn is_http_status(atoms: &[Token<'_>], index: usize) -> bool {
    const METHODS: &str = "GET HEAD POST PUT PATCH DELETE OPTIONS CONNECT";
    const REASONS: &str = "OK Created Accepted No Moved Found Not Bad Unauthorized Forbidden \
        Conflict Too Internal Service Gateway";
    let is_in = |atom: Option<&Token<'_>>, words: &str| {
        atom.is_some_and(|atom| words.split(' ').any(|word| word == atom.text))
    };
    if !matches!(atoms[index].text.as_bytes(), [b'1'..=b'5', _, _]) {
        return false;
    }
    let is_token = |atom: &&Token<'_>| atom.kind != TokenKind::Punctuation;
    let mut preceding = atoms[..index].iter().rev().take(6).filter(is_token);
    let next = atoms[index + 1..].iter().take(2).find(is_token);
    preceding
        .next()
        .is_some_and(|token| token.text.starts_with("HTTP/"))
        || is_in(preceding.next(), METHODS)
        || is_in(next, METHODS)
        || is_in(next, REASONS)
}
