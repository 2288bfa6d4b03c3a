//! Finds where a log line's header ends and its message starts.
//!
//! The rules depend on one line only, so a later log from another host is parsed in the same way.
//! They remove only fields that do not distinguish events.

use automata_core::NamingVersion;

use super::keywords::{
    KeywordKind, classify_keyword, is_in_list_ignore_case, is_log_level, is_severe_level,
    is_status_word,
};
use super::lexer::{Token, TokenKind};
use super::outcomes::{FieldKind, classify_field};

/// Removes the leading timestamps, host, ids, logger and log level. A level of warning or above is
/// kept.
///
/// From [`NamingVersion::V2`] on, the header ends before an outcome such as a status, a level is
/// also recognised among other fields in brackets, and the logger's name is returned.
pub(super) fn strip_header(
    tokens: &mut Vec<Token<'_>>,
    is_syslog: bool,
    version: NamingVersion,
) -> Option<String> {
    let keeps_outcomes = version != NamingVersion::V1;
    remove_host_and_pid(tokens, is_syslog);
    remove_client_details(tokens);
    let mut level = None;
    let mut program = None;
    let mut start = 0;
    while start < tokens.len() {
        let rest = &tokens[start..];
        if level.is_none()
            && let Some((token, length)) = parse_leading_level(rest)
        {
            level = Some(token);
            start += length;
        } else if let Some(length) = measure_header_item(rest, level.is_some()) {
            let is_outcome = |index: usize| {
                tokens[index].kind == TokenKind::Value
                    && classify_field(tokens, index) == Some(FieldKind::Outcome)
            };
            if keeps_outcomes && (start..start + length).any(is_outcome) {
                break;
            }
            start += length;
        } else if keeps_outcomes && start > 0 && is_host_or_worker(rest, tokens[start - 1]) {
            start += 1;
        } else if keeps_outcomes && start > 0 && program.is_none() && is_program_name(rest) {
            program = Some(rest[0].text);
            start += 1;
        } else {
            break;
        }
    }
    if tokens[start..]
        .iter()
        .all(|token| matches!(token.kind, TokenKind::Punctuation | TokenKind::Value))
    {
        return None;
    }
    // `error: no route` is a message that happens to start with a level.
    if start == 2 && level.is_some() && tokens[0].kind == TokenKind::Word {
        return None;
    }
    let header = &tokens[..if keeps_outcomes { start } else { 0 }];
    let logger = match (find_logger(header), program) {
        (Some(logger), Some(program)) if logger != program => Some(format!("{logger}: {program}")),
        (logger, program) => logger.or(program.map(str::to_owned)),
    };
    let severe_level = level.filter(|level| is_severe_level(level.text));
    let severe_level = severe_level.or_else(|| find_bracketed_severe_level(header));
    tokens[start].has_leading_space = true;
    tokens.splice(..start, severe_level);
    logger
}

/// A level among other fields, as in `[10:00:00 ERR]`, `[core:error]` and `[worker-1/WARN]`.
fn find_bracketed_severe_level<'a>(header: &[Token<'a>]) -> Option<Token<'a>> {
    const ABBREVIATIONS: &[&str] = &["WRN", "ERRO", "FTL", "CRT", "EMERG", "ALERT", "PANIC"];
    let is_severe_level = |word: &&str| {
        is_severe_level(word)
            || is_in_list_ignore_case(word, ABBREVIATIONS)
            || matches!(*word, "W" | "E" | "F")
    };
    let mut words = header.iter().flat_map(|token| token.text.split('/'));
    words.find(is_severe_level).map(|text| Token {
        text,
        kind: TokenKind::Word,
        has_leading_space: false,
    })
}

/// The last class or module name in `header`. A name in lower case, which could also be a user or
/// a host, must follow the level, and directly so if it is in brackets.
fn find_logger(header: &[Token<'_>]) -> Option<String> {
    let mut logger = None;
    let (mut depth, mut has_level) = (0, false);
    for (index, token) in header.iter().enumerate() {
        depth += i32::from(token.text == "[") - i32::from(token.text == "]");
        let follows_level = index > 0 && has_level && is_log_level(header[index - 1].text);
        has_level = has_level || is_log_level(token.text);
        if depth > 0 && follows_level && token.has_leading_space && token.kind == TokenKind::Word {
            // A Rust module path such as `app::db` consists of several atoms.
            let continues = |next: &&Token<'_>| !next.has_leading_space && next.text != "]";
            let rest = header[index + 1..].iter().take_while(continues);
            let path = std::iter::once(token).chain(rest);
            if path
                .clone()
                .all(|token| token.kind != TokenKind::Value && token.text != "=")
            {
                logger = Some(path.map(|token| token.text).collect());
            }
        } else if is_qualified_name(token.text, has_level && depth == 0) {
            logger = Some(token.text.to_owned());
        }
    }
    logger
}

fn is_qualified_name(text: &str, allows_module: bool) -> bool {
    let Some((_, last)) = text.rsplit_once('.') else {
        return false;
    };
    let is_identifier = |segment: &str| {
        segment.starts_with(char::is_alphabetic)
            && (segment.chars())
                .all(|character| character.is_alphanumeric() || matches!(character, '_' | '$'))
    };
    let is_domain = matches!(last, "com" | "net" | "org" | "local" | "internal");
    let is_package = text.starts_with("com.") || text.starts_with("org.");
    text.split('.').all(is_identifier)
        && (last.starts_with(char::is_uppercase) || is_package || allows_module && !is_domain)
}

/// `<time> host sshd[24200]: …` becomes `<time> sshd: …`.
fn remove_host_and_pid(tokens: &mut Vec<Token<'_>>, is_syslog: bool) {
    let [time, host, program, ..] = tokens[..] else {
        return;
    };
    if time.kind != TokenKind::Value
        || host.kind == TokenKind::Punctuation
        || is_log_level(host.text)
    {
        return;
    }
    let has_host = program.has_leading_space && program.kind != TokenKind::Punctuation;
    let tag = if has_host { 2 } else { 1 };
    let tag_end = tag
        + 1
        + tokens[tag + 1..]
            .iter()
            .take_while(|token| !token.has_leading_space)
            .count();
    match &tokens[tag..tag_end] {
        [_, .., open, pid, close, colon]
            if [open.text, close.text, colon.text] == ["[", "]", ":"]
                && pid.kind == TokenKind::Value =>
        {
            tokens.drain(tag_end - 4..tag_end - 1);
        }
        [_, .., end] if is_syslog && matches!(end.text, ":" | "]") => {}
        _ => return,
    }
    if has_host {
        tokens.remove(1);
    }
}

/// In a web server's log the referrer and the user agent follow `HTTP/1.1" 200 512`.
fn remove_client_details(tokens: &mut Vec<Token<'_>>) {
    let protocol_index = tokens.windows(5).position(|window| {
        window[0].text.starts_with("HTTP/")
            && window[1].text == "\""
            && window[2].kind == TokenKind::Value
            && window[4].text == "\""
    });
    if let Some(protocol) = protocol_index {
        tokens.truncate(protocol + 4);
    }
}

/// A leading level such as `INFO` or `[info]`, and its length in tokens.
fn parse_leading_level<'a>(tokens: &[Token<'a>]) -> Option<(Token<'a>, usize)> {
    match tokens {
        [open, level, close, ..] if open.text == "[" && close.text == "]" => Some((*level, 3)),
        [level, next, ..] if next.text != "=" => Some((*level, 1)),
        _ => None,
    }
    .filter(|(level, _)| is_log_level(level.text))
}

fn measure_header_item(tokens: &[Token<'_>], after_level: bool) -> Option<usize> {
    let first = tokens[0];
    match (first.kind, first.text) {
        (TokenKind::Value, _) | (TokenKind::Punctuation, "-" | "--" | ":" | "," | "|" | ";") => {
            Some(1)
        }
        (TokenKind::Punctuation, "[") => measure_bracketed_context(tokens),
        (TokenKind::Word | TokenKind::NumberedWord, _) if after_level && is_logger_name(tokens) => {
            Some(1)
        }
        _ => None,
    }
}

/// The length of a leading `[…]` that contains a thread name, a request id or only punctuation.
/// `[FAILED]` is kept.
fn measure_bracketed_context(tokens: &[Token<'_>]) -> Option<usize> {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += i32::from(token.text == "[") - i32::from(token.text == "]");
        depth == 0
    })?;
    let inside = &tokens[..end];
    let precedes_logger = end + 1 < tokens.len() && is_logger_name(&tokens[end + 1..]);
    let is_variable = precedes_logger
        || inside
            .iter()
            .any(|token| token.kind == TokenKind::Value || is_thread_name(token));
    (is_variable
        || inside
            .iter()
            .all(|token| token.kind == TokenKind::Punctuation))
    .then_some(end + 1)
}

/// Whether `tokens` start with a name such as `web-7` that follows a value and precedes a message.
/// With three digits it would be a value, and `step-2` is part of the event.
fn is_host_or_worker(tokens: &[Token<'_>], previous: Token<'_>) -> bool {
    let stem = tokens[0].text.split('-').next().unwrap_or_default();
    previous.kind == TokenKind::Value
        && tokens[0].kind == TokenKind::NumberedWord
        && stem.len() < tokens[0].text.len()
        && classify_keyword(stem) != Some(KeywordKind::Outcome)
        && !is_status_word(stem)
        && tokens[1..]
            .iter()
            .filter(|token| token.kind == TokenKind::Word)
            .nth(1)
            .is_some()
}

/// Whether `tokens` start with a dotted name, any values and a dash, as in `app.db 12 - opened`.
fn is_program_name(tokens: &[Token<'_>]) -> bool {
    let separator = tokens[1..]
        .iter()
        .find(|token| token.kind != TokenKind::Value);
    tokens[0].kind == TokenKind::Word
        && tokens[0].text.contains('.')
        && separator.is_some_and(|token| token.text == "-" && token.has_leading_space)
}

fn is_thread_name(token: &Token<'_>) -> bool {
    token.text == "main" || token.kind == TokenKind::NumberedWord && token.text.contains('-')
}

/// Whether `tokens` start with a class or module name followed by a message. `order.paid` alone is
/// an event.
fn is_logger_name(tokens: &[Token<'_>]) -> bool {
    let Some((module, last)) = tokens[0].text.rsplit_once('.') else {
        return false;
    };
    let has_separator = tokens
        .get(1)
        .is_some_and(|next| matches!(next.text, ":" | "-" | "["));
    let is_class = last.starts_with(char::is_uppercase) && last.contains(char::is_lowercase);
    (is_class || module.contains('.')) && has_separator
}

pub(super) fn is_routine_level(word: &str) -> bool {
    is_log_level(word) && !is_severe_level(word)
        || is_in_list_ignore_case(word, &["information", "informational"])
}
