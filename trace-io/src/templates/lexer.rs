//! Splits a log message, or a template, into words, values and punctuation.

use std::borrow::Cow;

use crate::time::is_calendar_word;

/// The wildcard for a number, an address, an id or a similar value.
pub(super) const VALUE_WILDCARD: &str = "<#>";
/// The wildcard for a value or any one word.
pub(super) const ANY_WILDCARD: &str = "<*>";
/// Matches like [`VALUE_WILDCARD`], and the matched text becomes part of the event name. It occurs only in
/// templates, and is replaced before they are lexed.
pub(super) const OUTCOME_VALUE: &str = "<#=>";
/// Matches like [`ANY_WILDCARD`], and is otherwise like [`OUTCOME_VALUE`].
pub(super) const OUTCOME_ANY: &str = "<*=>";
/// The wildcard for the rest of the line.
pub(super) const REST_WILDCARD: &str = "<...>";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// One punctuation mark.
    Punctuation,
    /// A word without digits.
    Word,
    /// A word with one or two digits, such as `ssh2` or `u17`, which may be a literal or a
    /// parameter.
    NumberedWord,
    /// A path or a URL.
    Path,
    /// A parameter value, which differs from line to line.
    Value,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) text: &'a str,
    pub(super) kind: TokenKind,
    /// Whether white space comes before it.
    pub(super) has_leading_space: bool,
}

impl<'a> Token<'a> {
    /// The text with every parameter value replaced by [`VALUE_WILDCARD`].
    pub(super) fn to_masked_text(self) -> Cow<'a, str> {
        match self.kind {
            TokenKind::Value => VALUE_WILDCARD.into(),
            TokenKind::Path => {
                let path = strip_query_string(self.text);
                let mask = |part| {
                    if classify_word(part) == TokenKind::Value {
                        VALUE_WILDCARD
                    } else {
                        part
                    }
                };
                path.split('/')
                    .map(mask)
                    .collect::<Vec<_>>()
                    .join("/")
                    .into()
            }
            _ => self.text.into(),
        }
    }
}

pub(super) fn tokenize_message(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity(48);
    let mut rest = text;
    loop {
        let trimmed = rest.trim_start_matches(is_separator);
        if trimmed.is_empty() {
            break;
        }
        let (length, kind) = scan_first_token(trimmed);
        let text = &trimmed[..length];
        // In `from 10.0.0.1 ()` the parentheses contain an empty value.
        if text == ")"
            && tokens
                .last()
                .is_some_and(|last| last.text == "(" && last.has_leading_space)
        {
            tokens.push(Token {
                text: "",
                kind: TokenKind::Value,
                has_leading_space: false,
            });
        }
        let is_unit_of_value = is_unit(text)
            && tokens
                .last()
                .is_some_and(|last| last.kind == TokenKind::Value);
        let kind = if is_unit_of_value {
            TokenKind::Value
        } else {
            kind
        };
        tokens.push(Token {
            text,
            kind,
            has_leading_space: trimmed.len() < rest.len(),
        });
        rest = &trimmed[length..];
    }
    // The names in `Wed Jun 29` are part of the value that follows them.
    for index in (1..tokens.len()).rev() {
        let previous_text = tokens[index - 1].text;
        if tokens[index].kind == TokenKind::Value
            && previous_text.starts_with(|first: char| first.is_ascii_uppercase())
            && is_calendar_word(previous_text)
        {
            tokens[index - 1].kind = TokenKind::Value;
        }
    }
    tokens
}

/// The number of `tokens` in the first item. Consecutive values are one item, so that lists of
/// different lengths have the same shape.
pub(super) fn measure_item(tokens: &[Token<'_>]) -> usize {
    let is_value = |index: usize| {
        tokens
            .get(index)
            .is_some_and(|token| token.kind == TokenKind::Value)
    };
    let mut length = 1;
    while is_value(length - 1) {
        if is_value(length) {
            length += 1;
        } else if is_value(length + 1) && matches!(tokens[length].text, "," | ":") {
            length += 2;
        } else {
            break;
        }
    }
    length
}

/// The first token of each item.
pub(super) fn iter_items<'a>(mut tokens: &[Token<'a>]) -> impl Iterator<Item = Token<'a>> {
    std::iter::from_fn(move || {
        let first = *tokens.first()?;
        tokens = &tokens[measure_item(tokens)..];
        Some(first)
    })
}

/// Writes the template that matches `tokens` and differs from them only in values.
pub(super) fn write_shape(tokens: &[Token<'_>], shape: &mut String) {
    shape.clear();
    for token in iter_items(tokens) {
        if token.has_leading_space && !shape.is_empty() {
            shape.push(' ');
        }
        shape.push_str(&token.to_masked_text());
    }
}

pub(super) fn is_unit(word: &str) -> bool {
    matches!(
        word,
        "B" | "KB" | "kB" | "MB" | "GB" | "TB" | "KiB" | "MiB" | "GiB" | "ns" | "us" | "µs" | "ms"
    )
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || character.is_control()
}

fn is_punctuation(byte: u8) -> bool {
    matches!(
        byte,
        b'=' | b','
            | b';'
            | b'('
            | b')'
            | b'['
            | b']'
            | b'{'
            | b'}'
            | b'"'
            | b'\''
            | b'|'
            | b'<'
            | b'>'
            | b':'
    )
}

/// Whether `character` is in a script written without spaces, in which an adjacent number does not
/// make it part of a value.
fn is_unspaced_script(character: char) -> bool {
    character >= '\u{2e80}'
}

fn measure_wildcard(text: &str) -> Option<usize> {
    [VALUE_WILDCARD, ANY_WILDCARD, REST_WILDCARD]
        .iter()
        .find(|wildcard| text.starts_with(**wildcard))
        .map(|character| character.len())
}

fn scan_first_token(text: &str) -> (usize, TokenKind) {
    let mut length = measure_word(text);
    // A URL includes its port and its query string.
    let is_url = text.as_bytes()[..length]
        .windows(2)
        .any(|pair| pair == b":/");
    if is_url || text.starts_with('/') && text[..length].contains('?') {
        let ends_url = |character: char| {
            is_separator(character) || matches!(character, '"' | '\'' | ')' | ']' | '>')
        };
        length += text[length..].find(ends_url).unwrap_or(text.len() - length);
    }
    if length == 0 {
        return (1, TokenKind::Punctuation);
    }
    // A trailing full stop is not part of the word.
    let word = match text[..length].trim_end_matches('.') {
        "" => return (length, TokenKind::Punctuation),
        word => word,
    };
    let is_path = word.starts_with(['/', '~']) || word.starts_with("./") || is_url;
    let has_name = || {
        strip_query_string(word)
            .split('/')
            .any(|part| classify_word(part) == TokenKind::Word)
    };
    (
        word.len(),
        if is_path && has_name() {
            TokenKind::Path
        } else {
            classify_word(word)
        },
    )
}

fn strip_query_string(path: &str) -> &str {
    path.split('?').next().unwrap_or_default()
}

fn measure_word(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_unspaced = text.starts_with(is_unspaced_script);
    let mut only_letters = true;
    let mut index = 0;
    while let Some(&byte) = bytes.get(index) {
        index += match byte {
            0x80.. => match text[index..].chars().next() {
                Some(character)
                    if !is_separator(character) && is_unspaced_script(character) == is_unspaced =>
                {
                    character.len_utf8()
                }
                _ => break,
            },
            _ if is_unspaced => break,
            b'a'..=b'z' | b'A'..=b'Z' => 1,
            b'<' => match measure_wildcard(&text[index..]) {
                Some(length) => length,
                None => break,
            },
            b':' if index > 0 && is_colon_in_word(only_letters, &bytes[index + 1..]) => 1,
            ..=b' ' | 0x7f => break,
            _ if is_punctuation(byte) => break,
            _ => 1,
        };
        only_letters &= !byte.is_ascii_digit();
    }
    index
}

/// A colon is part of `10.0.0.1:22`, `fe80::1` and `http://x`, but ends `port:` in `port:22`.
fn is_colon_in_word(after_letters: bool, rest: &[u8]) -> bool {
    match rest {
        [b'/', b'/', ..] | [b'\\', ..] => true,
        [next, ..] if !after_letters => {
            let word_follows = rest
                .iter()
                .take(3)
                .any(|byte| matches!(byte | 0x20, b'g'..=b'z'));
            (next.is_ascii_hexdigit() || *next == b':') && !word_follows
        }
        _ => false,
    }
}

fn classify_word(word: &str) -> TokenKind {
    let (mut digit_count, mut letter_count, mut hex_letter_count, mut dot_count) = (0, 0, 0, 0);
    for byte in word.bytes() {
        match byte {
            b'0'..=b'9' => digit_count += 1,
            b'a'..=b'f' | b'A'..=b'F' => hex_letter_count += 1,
            b'g'..=b'z' | b'G'..=b'Z' | 0x80.. => letter_count += 1,
            b'.' => dot_count += 1,
            b'<' => return TokenKind::Value,
            _ => {}
        }
    }
    let is_hex = letter_count == 0
        && hex_letter_count + digit_count >= 6
        && (digit_count > 0 || word.len() >= 8);
    match digit_count {
        _ if is_hex || dot_count > 0 && is_host_name(word, dot_count) => TokenKind::Value,
        0 if letter_count + hex_letter_count == 0 => TokenKind::Punctuation,
        0 => TokenKind::Word,
        1 | 2 if dot_count == 0 && word.starts_with(char::is_alphabetic) => TokenKind::NumberedWord,
        _ => TokenKind::Value,
    }
}

/// Whether `word` is a host name or an email address, distinguished from names such as `db.open` by
/// its suffix.
fn is_host_name(word: &str, dot_count: usize) -> bool {
    let suffix = word.rsplit('.').next().unwrap_or_default();
    let is_country =
        suffix.len() == 2 && dot_count > 1 && !matches!(suffix, "ok" | "up" | "on" | "in");
    is_country
        || word.contains('@')
        || matches!(
            suffix,
            "com" | "net" | "org" | "edu" | "gov" | "io" | "local" | "example"
        )
}
