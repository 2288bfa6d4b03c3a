//! Masks passwords, tokens, API keys and URL credentials in log text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces a secret in text that is shown to the user.
pub(crate) const DISPLAY_MASK: &str = "***";

/// The named group that matches determines how [`locate_secret`] delimits the secret.
static SECRET_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    const KEY: &str = concat!(
        "(?:pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?|jwt|signature|",
        "(?:api|access|secret|private|account|license|signing|encryption)[_ -]?key)",
        "(?:[_-]?(?:hash|value|confirm(?:ation)?))?"
    );
    const ASSIGNMENT: &str = r#"(?:\\?["'])?\]? ?(?:=>|[=:]) *"#;
    let alternatives = [
        r#"://(?<literal_user>[^\s/"']+|[^\s/:@"']*:[^\s@"']+)@"#.to_owned(),
        r#":(?<literal_dsn>[^\s:"']+)@(?:tcp|unix)\("#.to_owned(),
        format!(r"(?<authorization>(?i:authorization){ASSIGNMENT})"),
        format!(r"(?<cookie>(?i:cookies?){ASSIGNMENT})"),
        format!(r"(?<assigned>(?i:{KEY}){ASSIGNMENT})"),
        r#"(?<assigned_short>(?i:(?:(?-u:\b)|_)(?:pass|pw|auth)(?:=|": ?)|[?&](?:key|sig)=))"#
            .to_owned(),
        format!(r"(?<assigned_option>(?i:--[a-z-]*{KEY} +|<{KEY}>|identified by +))"),
        format!(r"(?<adjacent>(?i:bearer(?: token)?|basic|{KEY})(?: is)? +)"),
        r" (?:-u|--user) [^\s:]+:(?<literal_curl>\S+)".to_owned(),
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?<literal_pem>(?s:.+))".to_owned(),
        concat!(
            r"(?-u:\b)(?<literal_token>(?:eyJ|[sr]k_(?:live|test)_|sk-|gh[pousr]_|github_pat_|",
            r"glpat-|xox[abprs]-|AKIA|ASIA|AIza)[A-Za-z0-9_.-]{16,})"
        )
        .to_owned(),
    ];
    Regex::new(&alternatives.join("|")).expect("the pattern is a valid constant")
});

/// Returns `text` with each secret replaced by `mask`.
pub(crate) fn mask_secrets<'a>(text: &'a str, mask: &str) -> Cow<'a, str> {
    if !SECRET_PATTERN.is_match(text) {
        return text.into();
    }
    let mut masked = String::with_capacity(text.len());
    let (mut copied, mut offset) = (0, 0);
    while let Some(captures) = SECRET_PATTERN.captures_at(text, offset) {
        offset = captures.get_match().end();
        if let Some(secret) = locate_secret(text, &captures) {
            masked.extend([&text[copied..secret.start], mask]);
            copied = secret.end;
            offset = offset.max(copied);
        }
    }
    masked.push_str(&text[copied..]);
    masked.into()
}

fn locate_secret(text: &str, captures: &Captures<'_>) -> Option<Range<usize>> {
    let mut group_names = SECRET_PATTERN.capture_names().flatten();
    let (kind, group) = group_names.find_map(|name| Some((name, captures.name(name)?)))?;
    if kind.starts_with("literal") {
        return Some(group.range());
    }
    let rest = &text[group.end()..];
    let quoted = find_quoted_value(rest);
    let range = quoted.clone().unwrap_or_else(|| match kind {
        "authorization" => find_header_value(rest, is_authentication_scheme),
        "cookie" => find_header_value(rest, |word| word.ends_with(';')),
        _ => 0..measure_unquoted_value(rest),
    });
    let value = &rest[range.clone()];
    // In `logname= token= uid=0` the value is empty, and `uid` is the next key.
    let is_next_key = group.as_str().ends_with("= ") && value.trim_end_matches('=').contains('=');
    // Without an assignment, `password for` and `token expired` are ordinary prose.
    let is_prose = kind == "adjacent" && quoted.is_none() && !is_random_string(value);
    let is_secret = !(value.is_empty() || is_next_key || is_prose || is_status_word(value));
    is_secret.then(|| group.end() + range.start..group.end() + range.end)
}

/// The range inside the quotes that `text` starts with, which may be escaped or follow a `[`.
fn find_quoted_value(text: &str) -> Option<Range<usize>> {
    let bracket_length = usize::from(text.starts_with('['));
    let quote = ["\"", "'", "\\\""]
        .into_iter()
        .find(|quote| text[bracket_length..].starts_with(quote))?;
    let start = bracket_length + quote.len();
    let end = (text[start..].match_indices(quote))
        .map(|(index, _)| start + index)
        .find(|&index| !text[..index].ends_with('\\'));
    Some(start..end.unwrap_or(text.len()))
}

/// The range of an HTTP header value, which continues after each word that satisfies `continues`.
fn find_header_value(text: &str, continues: impl Fn(&str) -> bool) -> Range<usize> {
    let mut start = 0;
    for word in text.split(' ') {
        if !continues(word) || start + word.len() == text.len() {
            break;
        }
        start += word.len() + 1;
    }
    0..start + measure_unquoted_value(&text[start..])
}

/// The byte length of a value that ends at white space, a quote, a closing tag or the next `key=`.
fn measure_unquoted_value(text: &str) -> usize {
    let starts_assignment = |rest: &str| {
        let after_key = rest
            .trim_start_matches(|character: char| character.is_alphanumeric() || character == '_');
        after_key.len() < rest.len() && after_key.starts_with('=')
    };
    let end = text
        .char_indices()
        .find(|&(index, character)| match character {
            '"' => true,
            '<' => text[index..].starts_with("</"),
            ',' | ';' | '&' => starts_assignment(&text[index + 1..]),
            _ => character.is_whitespace(),
        });
    let value = &text[..end.map_or(text.len(), |(index, _)| index)];
    value
        .trim_end_matches([',', ';', '.', ')', ']', '}', '\'', '\\'])
        .len()
}

fn is_authentication_scheme(word: &str) -> bool {
    "bearer basic digest token negotiate ntlm apikey oauth"
        .split(' ')
        .any(|scheme| scheme.eq_ignore_ascii_case(word.trim_start_matches('[')))
}

/// Whether `word` is longer than prose words, or mixes letters with digits or in case.
fn is_random_string(word: &str) -> bool {
    let has_mixed_case = (word.as_bytes().array_windows())
        .any(|[first, second]| first.is_ascii_lowercase() && second.is_ascii_uppercase());
    let has_digit = word.contains(|character: char| character.is_ascii_digit());
    word.len() >= 6
        && !word.trim_end_matches('=').contains('=')
        && (word.len() >= 16 || has_mixed_case || has_digit && word.contains(char::is_alphabetic))
}

/// Whether `value` reports the state of a secret, as in `token: expired`, and is thus an outcome.
fn is_status_word(value: &str) -> bool {
    const STATUS_WORDS: &str = "ok yes no not true false none null nil valid invalid expired \
        missing revoked denied granted accepted rejected failed failure success error required \
        incorrect wrong bad empty unknown timeout mismatch verified refreshed issued changed";
    STATUS_WORDS
        .split(' ')
        .any(|word| word.eq_ignore_ascii_case(value))
}
