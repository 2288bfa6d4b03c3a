//! Finds the first template that a message matches.

use std::ops::Range;

use automata_core::Alphabet;

use super::lexer::{self, ANY_WILDCARD, REST_WILDCARD, Token, TokenKind, VALUE_WILDCARD};

/// The codes of pattern tokens. Each pattern ends in `END` or `REST`.
const END: u32 = 0;
const REST: u32 = 1;
const ANY: u32 = 2;
const VALUE: u32 = 3;
const FIRST_LITERAL: u32 = 4;

/// The patterns in lexicographic order. Those with a common prefix are a range, which acts as a
/// trie node, so that matching time grows only logarithmically with the number of templates.
pub(super) struct TemplateMatcher {
    literals: Alphabet,
    /// The concatenated token codes of all patterns.
    codes: Vec<u32>,
    /// The offset in `codes` and the index of each pattern, sorted by its codes and then its index.
    sorted_patterns: Vec<(usize, usize)>,
}

impl TemplateMatcher {
    pub(super) fn new<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut literals, mut codes) = (Alphabet::new(), Vec::new());
        let mut ranges = Vec::new();
        for (index, pattern) in patterns.into_iter().enumerate() {
            let start = codes.len();
            let tokens = lex_pattern(pattern);
            let rest_index = tokens.iter().position(|token| token.text == REST_WILDCARD);
            for token in &tokens[..rest_index.unwrap_or(tokens.len())] {
                codes.push(match token.text {
                    ANY_WILDCARD => ANY,
                    _ if is_wildcard(token) => VALUE,
                    text if text.contains('<') => {
                        let text = text.replace(ANY_WILDCARD, VALUE_WILDCARD);
                        FIRST_LITERAL + literals.intern_name(&text).0
                    }
                    text => FIRST_LITERAL + literals.intern_name(text).0,
                });
            }
            codes.push(rest_index.map_or(END, |_| REST));
            ranges.push((start..codes.len(), index));
        }
        ranges.sort_unstable_by_key(|(range, index)| (&codes[range.clone()], *index));
        Self {
            literals,
            codes,
            sorted_patterns: (ranges
                .into_iter()
                .map(|(range, index)| (range.start, index)))
            .collect(),
        }
    }

    /// The patterns of `node` whose token at `depth` is `code`, unless there are none.
    fn find_child(&self, node: &Range<usize>, depth: usize, code: u32) -> Option<Range<usize>> {
        let patterns = &self.sorted_patterns[node.clone()];
        let get_code = |pattern: &(usize, usize)| self.codes[pattern.0 + depth];
        if code < get_code(patterns.first()?) {
            return None;
        }
        let start = patterns.partition_point(|pattern| get_code(pattern) < code);
        let length = patterns[start..].partition_point(|pattern| get_code(pattern) == code);
        (length > 0).then(|| node.start + start..node.start + start + length)
    }

    /// Returns the index of the first matching template. Each node is reached by one path only, so
    /// the search is bounded by the total size of the patterns.
    pub(super) fn find_first_match(&self, tokens: &[Token<'_>]) -> Option<usize> {
        if self.sorted_patterns.is_empty() {
            return None;
        }
        let get_literal = |text: &str| Some(FIRST_LITERAL + self.literals.get_symbol(text)?.0);
        let mut best = None;
        let mut stack = vec![(0..self.sorted_patterns.len(), 0, tokens)];
        while let Some((node, depth, rest)) = stack.pop() {
            let find_template =
                |code| Some(self.sorted_patterns[self.find_child(&node, depth, code)?.start].1);
            let complete = rest.is_empty().then(|| find_template(END)).flatten();
            best = [best, complete, find_template(REST)]
                .into_iter()
                .flatten()
                .min();
            let Some(token) = rest.first() else { continue };
            let mut push_child = |code: Option<u32>, length: usize| {
                let child = code.and_then(|code| self.find_child(&node, depth, code));
                stack.extend(child.map(|child| (child, depth + 1, &rest[length..])));
            };
            push_child(get_literal(token.text), 1);
            if token.kind == TokenKind::Path && token.to_masked_text() != token.text {
                push_child(get_literal(&token.to_masked_text()), 1);
            }
            if token.kind != TokenKind::Punctuation {
                let length = lexer::measure_item(rest);
                push_child(Some(ANY), length);
                push_child((token.kind != TokenKind::Word).then_some(VALUE), length);
            }
        }
        best
    }
}

/// The atoms of `pattern` that each match one item. A unit belongs to the wildcard before it.
pub(super) fn lex_pattern(pattern: &str) -> Vec<Token<'_>> {
    let mut tokens = lexer::tokenize_message(pattern);
    tokens.dedup_by(|token, previous| is_wildcard(previous) && lexer::is_unit(token.text));
    tokens
}

fn is_wildcard(token: &Token<'_>) -> bool {
    token.kind == TokenKind::Value && token.text.contains('<')
}
