//! Values that consist of several tokens, so that their optional parts do not split a template.

use super::keywords::is_in_list_ignore_case;
use super::lexer::{Token, TokenKind, is_unit};

/// Rewrites `tokens` so that each of these is one item: an endpoint (`example.cn:443`), an upper
/// bound (`<1 sec`), and a quantity with its restatement (`2048 bytes (2 KB)`).
pub(super) fn merge_compound_values(tokens: &mut Vec<Token<'_>>) {
    let is_value = |token: &Token<'_>| token.kind == TokenKind::Value;
    let mut length = 0;
    for index in 0..tokens.len() {
        tokens[length] = tokens[index];
        length += 1;
        match &mut tokens[..length] {
            [.., host, colon, port] if colon.text == ":" && is_endpoint(host, port) => {
                host.kind = TokenKind::Value;
            }
            [.., bound, number, unit]
                if bound.text == "<" && is_value(number) && is_time_unit(unit.text) =>
            {
                *bound = Token {
                    text: number.text,
                    kind: TokenKind::Value,
                    ..*bound
                };
                unit.kind = TokenKind::Value;
                tokens[length - 2] = tokens[length - 1];
                length -= 1;
            }
            [.., quantity, name, open, number, unit, close]
                if [open.text, close.text] == ["(", ")"]
                    && is_value(quantity)
                    && is_value(number)
                    && name.text.eq_ignore_ascii_case("bytes")
                    && is_unit(unit.text) =>
            {
                length -= 4;
            }
            _ => {}
        }
    }
    tokens.truncate(length);
}

fn is_time_unit(word: &str) -> bool {
    is_in_list_ignore_case(word, &["ms", "s", "sec", "second", "min", "minute"])
}

/// Whether `host` ends in a country code and `port` is a number. `main.go:12` is a source location.
fn is_endpoint(host: &Token<'_>, port: &Token<'_>) -> bool {
    const SOURCE_EXTENSIONS: &[&str] = &[
        "cc", "cs", "ex", "go", "hs", "js", "kt", "ml", "mm", "pl", "pm", "py", "rb", "rs", "sh",
        "ts",
    ];
    let is_country = |suffix: &str| {
        suffix.len() == 2
            && suffix.bytes().all(|byte| byte.is_ascii_lowercase())
            && !SOURCE_EXTENSIONS.contains(&suffix)
    };
    host.kind == TokenKind::Word
        && port.kind == TokenKind::Value
        && !port.has_leading_space
        && port.text.bytes().all(|byte| byte.is_ascii_digit())
        && (host.text.rsplit_once('.')).is_some_and(|(_, suffix)| is_country(suffix))
}
