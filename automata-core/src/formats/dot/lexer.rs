//! The DOT lexer.

use std::borrow::Cow;

use crate::ParseError;
use crate::text::quote_name;

/// How an identifier was written. Only a bare one can be a keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Quoting {
    Bare,
    Quoted,
    Html,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Id<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) quoting: Quoting,
    /// The offsets in `text` of the escapes `\n`, `\l` and `\r`, which end a line of a label.
    pub(super) line_breaks: Vec<usize>,
}

impl Id<'_> {
    pub(super) fn is_keyword(&self, keyword: &str) -> bool {
        self.quoting == Quoting::Bare && self.text.eq_ignore_ascii_case(keyword)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Id(Id<'a>),
    /// One of `{ } [ ] ; , = :`.
    Punctuation(u8),
    Arrow,
    End,
}

/// A lexer with one token of lookahead.
pub(super) struct Lexer<'a> {
    rest: &'a str,
    line: usize,
    pub(super) token: Token<'a>,
    pub(super) token_line: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Result<Lexer<'a>, ParseError> {
        let mut lexer = Lexer {
            rest: text,
            line: 1,
            token: Token::End,
            token_line: 1,
        };
        lexer.advance_token()?;
        Ok(lexer)
    }

    /// Replaces the current token with the next.
    pub(super) fn advance_token(&mut self) -> Result<(), ParseError> {
        self.skip_whitespace_and_comments()?;
        if !self.rest.is_empty() {
            self.token_line = self.line;
        }
        self.token = match self.rest.as_bytes() {
            [] => Token::End,
            [b'-', b'>', ..] => {
                self.rest = &self.rest[2..];
                Token::Arrow
            }
            [b'-', b'-', ..] => {
                return Err(self.build_error("an edge needs a direction: write `->`"));
            }
            [
                punctuation @ (b'{' | b'}' | b'[' | b']' | b';' | b',' | b'=' | b':'),
                ..,
            ] => {
                self.rest = &self.rest[1..];
                Token::Punctuation(*punctuation)
            }
            [b'"', ..] => Token::Id(self.scan_concatenated_strings()?),
            [b'<', ..] => Token::Id(self.scan_html()?),
            _ => Token::Id(self.scan_bare_id()?),
        };
        Ok(())
    }

    /// Consumes `punctuation` if it is the current token, and returns whether it was.
    #[inline]
    pub(super) fn consume_punctuation(&mut self, punctuation: u8) -> Result<bool, ParseError> {
        let found = matches!(self.token, Token::Punctuation(next) if next == punctuation);
        if found {
            self.advance_token()?;
        }
        Ok(found)
    }

    pub(super) fn is_at_keyword(&self, keyword: &str) -> bool {
        matches!(&self.token, Token::Id(id) if id.is_keyword(keyword))
    }

    /// Consumes an identifier, or fails with an error in which `expected` describes it.
    #[inline]
    pub(super) fn expect_id(&mut self, expected: &str) -> Result<Id<'a>, ParseError> {
        match std::mem::replace(&mut self.token, Token::End) {
            Token::Id(id) => self.advance_token().map(|()| id),
            token => {
                self.token = token;
                Err(self.build_expected_error(expected))
            }
        }
    }

    pub(super) fn build_expected_error(&self, expected: &str) -> ParseError {
        let found = match &self.token {
            Token::Id(id) => quote_name(&id.text.chars().take(40).collect::<String>()),
            Token::Punctuation(punctuation) => format!("`{}`", char::from(*punctuation)),
            Token::Arrow => "`->`".to_owned(),
            Token::End => "the end of the file".to_owned(),
        };
        ParseError::new(
            self.token_line,
            format!("expected {expected}, found {found}"),
        )
    }

    #[cold]
    fn build_error(&self, cause: &str) -> ParseError {
        ParseError::new(self.line, cause)
    }

    fn take_bytes(&mut self, byte_count: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(byte_count);
        self.line += taken.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = rest;
        taken
    }

    #[inline(always)]
    fn skip_whitespace_and_comments(&mut self) -> Result<(), ParseError> {
        loop {
            let length = match self.rest.as_bytes() {
                [byte, ..] if byte.is_ascii_whitespace() => {
                    self.line += usize::from(*byte == b'\n');
                    self.rest = &self.rest[1..];
                    continue;
                }
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.rest.find(['\n', '\r']).unwrap_or(self.rest.len())
                }
                [b'/', b'*', ..] => match self.rest[2..].find("*/") {
                    Some(end) => end + 4,
                    None => return Err(self.build_error("this comment is never closed with `*/`")),
                },
                _ => return Ok(()),
            };
            self.take_bytes(length);
        }
    }

    #[inline(always)]
    fn scan_bare_id(&mut self) -> Result<Id<'a>, ParseError> {
        let bytes = self.rest.as_bytes();
        let sign = usize::from(bytes.starts_with(b"-"));
        let is_id_byte = |b: &&u8| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'.' | 0x80..);
        let length = bytes[sign..].iter().take_while(is_id_byte).count();
        if length == 0 {
            let found = quote_name(&self.rest[..1]);
            return Err(self.build_error(&format!("{found} is valid only inside quotes")));
        }
        let text;
        (text, self.rest) = self.rest.split_at(sign + length);
        Ok(Id {
            text: Cow::Borrowed(text),
            quoting: Quoting::Bare,
            line_breaks: Vec::new(),
        })
    }

    #[inline(always)]
    fn scan_concatenated_strings(&mut self) -> Result<Id<'a>, ParseError> {
        let mut line_breaks = Vec::new();
        let mut text = self.read_string(0, &mut line_breaks)?;
        self.skip_whitespace_and_comments()?;
        while self.rest.starts_with('+') {
            self.take_bytes(1);
            self.skip_whitespace_and_comments()?;
            if !self.rest.starts_with('"') {
                return Err(self.build_error("`+` must join two quoted strings"));
            }
            let part = self.read_string(text.len(), &mut line_breaks)?;
            text.to_mut().push_str(&part);
            self.skip_whitespace_and_comments()?;
        }
        Ok(Id {
            text,
            quoting: Quoting::Quoted,
            line_breaks,
        })
    }

    /// Reads a quoted string that starts at `offset` in its identifier.
    #[inline(always)]
    fn read_string(
        &mut self,
        offset: usize,
        line_breaks: &mut Vec<usize>,
    ) -> Result<Cow<'a, str>, ParseError> {
        let bytes = self.rest.as_bytes();
        let (mut end, mut has_escapes) = (1, false);
        loop {
            let found = bytes
                .get(end..)
                .and_then(|b| memchr::memchr2(b'"', b'\\', b));
            end += found.ok_or_else(|| self.build_error("this quote is never closed"))?;
            if bytes[end] == b'"' {
                break;
            }
            has_escapes = true;
            end += 2;
        }
        let body = &self.take_bytes(end + 1)[1..end];
        Ok(if has_escapes {
            Cow::Owned(unescape_string(body, offset, line_breaks))
        } else {
            Cow::Borrowed(body)
        })
    }

    fn scan_html(&mut self) -> Result<Id<'a>, ParseError> {
        let mut depth = 0_usize;
        let end = self.rest.bytes().position(|byte| {
            depth = depth + usize::from(byte == b'<') - usize::from(byte == b'>');
            depth == 0
        });
        let end = end.ok_or_else(|| self.build_error("this `<` is never closed"))?;
        Ok(Id {
            text: Cow::Borrowed(&self.take_bytes(end + 1)[1..end]),
            quoting: Quoting::Html,
            line_breaks: Vec::new(),
        })
    }
}

/// Resolves `\"`, `\\` and line continuations. Other escapes are Graphviz formatting commands, and
/// are left unchanged.
fn unescape_string(body: &str, offset: usize, line_breaks: &mut Vec<usize>) -> String {
    let mut text = String::with_capacity(body.len());
    let mut chars = body.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
        } else if chars.next_if_eq(&'\r').is_some() | chars.next_if_eq(&'\n').is_some() {
            continue;
        } else {
            if matches!(chars.peek(), Some('n' | 'l' | 'r')) {
                line_breaks.push(offset + text.len());
            }
            text.push(chars.next_if(|c| matches!(c, '"' | '\\')).unwrap_or('\\'));
        }
    }
    text
}
