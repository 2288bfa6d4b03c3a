//! Mines templates from the shapes of messages, by deciding which words are parameters.
//!
//! Merging two different events hides faults, while splitting one only makes the model larger. So a
//! word stays literal unless there is evidence that it is a parameter. The evidence is aggregated
//! over the whole log, which makes the result independent of line order.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use super::keywords::{self, KeywordKind};
use super::lexer::{self, ANY_WILDCARD, Token, TokenKind, VALUE_WILDCARD};

/// A slot with this many distinct words is a parameter in any context. A lower value generalises
/// more but may merge different events.
const MIN_UNCONDITIONAL_DISTINCT_WORDS: usize = 40;

struct Shape<'a> {
    tokens: Box<[Token<'a>]>,
    line_count: u64,
}

/// A position in a shape: the shape index and the token index.
type SlotPosition = (usize, usize);

/// Mines templates from `shapes` and their line counts. Returns the most specific first.
pub(super) fn mine_templates(shapes: Vec<(&str, u64)>) -> Vec<String> {
    let mut shapes: Vec<Shape<'_>> = shapes
        .into_iter()
        .map(|(text, line_count)| Shape {
            tokens: lexer::iter_items(&lexer::tokenize_message(text)).collect(),
            line_count,
        })
        .collect();
    shapes.sort_by_key(|shape| Reverse(shape.tokens.len()));
    generalize_keyword_slots(&mut shapes);
    // Generalising one slot can leave shapes that differ in just one other slot.
    for _ in 0..3 {
        if !generalize_single_token_differences(&mut shapes) {
            break;
        }
    }
    let mut templates: Vec<_> = shapes
        .into_iter()
        .map(|shape| format_with_rank(&shape.tokens))
        .collect();
    templates.sort_unstable();
    templates.dedup();
    templates.into_iter().map(|(_, text)| text).collect()
}

fn format_with_rank(tokens: &[Token<'_>]) -> ((usize, usize), String) {
    let count = |wildcard| tokens.iter().filter(|token| token.text == wildcard).count();
    let mut text = String::with_capacity(tokens.iter().map(|token| token.text.len() + 1).sum());
    for token in tokens {
        if token.has_leading_space {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    ((count(ANY_WILDCARD), count(VALUE_WILDCARD)), text)
}

/// The distinct tokens seen in a slot, each with its kind and line count.
struct SlotValues<'a>(HashMap<&'a str, (TokenKind, u64)>);

impl<'a> SlotValues<'a> {
    fn from_positions(positions: &[SlotPosition], shapes: &[Shape<'a>]) -> Self {
        let mut slot_values = HashMap::new();
        for &(shape, token_index) in positions {
            let token = shapes[shape].tokens[token_index];
            slot_values.entry(token.text).or_insert((token.kind, 0)).1 += shapes[shape].line_count;
        }
        Self(slot_values)
    }

    fn iter_by_kind(&self, kind: TokenKind) -> impl Iterator<Item = (&'a str, u64)> {
        self.0
            .iter()
            .filter(move |(_, entry)| entry.0 == kind)
            .map(|(&text, &(_, line_count))| (text, line_count))
    }

    fn are_events(&self) -> bool {
        let events = self
            .iter_by_kind(TokenKind::Word)
            .filter(|entry| keywords::is_status_word(entry.0));
        events.count() * 3 > self.0.len()
    }

    /// The most specific wildcard that matches all the values.
    fn select_wildcard(&self) -> &'static str {
        if self.iter_by_kind(TokenKind::Word).next().is_some() {
            ANY_WILDCARD
        } else {
            VALUE_WILDCARD
        }
    }
}

fn replace_with_wildcard(
    shapes: &mut [Shape<'_>],
    (shape, token_index): SlotPosition,
    wildcard: &'static str,
) {
    let token = &mut shapes[shape].tokens[token_index];
    (token.text, token.kind) = (wildcard, TokenKind::Value);
}

/// The context of a slot that follows a keyword, as in `password for _ from`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SlotContext<'a> {
    before: &'a str,
    keyword: &'a str,
    after: &'a str,
    /// The number of distinct values from which the slot is a parameter.
    min_distinct_values: usize,
}

fn compute_slot_context<'a>(
    tokens: &[Token<'a>],
    token_index: usize,
    is_sentence: bool,
) -> Option<SlotContext<'a>> {
    let is_connector = |token: &&Token<'_>| matches!(token.text, "=" | ":" | "'" | "\"");
    let connector_count = tokens[..token_index]
        .iter()
        .rev()
        .take(2)
        .take_while(is_connector)
        .count();
    let keyword_index = token_index.checked_sub(connector_count + 1)?;
    let keyword = tokens[keyword_index].text;
    let is_assigned = tokens[keyword_index + 1].text == "=";
    let is_quoted = connector_count > 0 && matches!(tokens[token_index - 1].text, "'" | "\"");
    let before = keyword_index
        .checked_sub(1)
        .map_or("", |before| tokens[before].text);
    let after = tokens.get(token_index + 1).map_or("", |token| token.text);
    // In `logname= uid=0` the value is empty, and `uid` is the next key.
    if after == "="
        || tokens[token_index].kind == TokenKind::Punctuation
        || tokens[keyword_index].kind != TokenKind::Word
    {
        return None;
    }
    let min_distinct_values = match keywords::classify_keyword(keyword) {
        Some(KeywordKind::Outcome) => return None,
        Some(KeywordKind::Noun)
            if is_assigned || is_quoted || keywords::is_name_introducer(before) =>
        {
            1
        }
        Some(KeywordKind::Noun) => 3,
        Some(KeywordKind::Preposition)
            if is_sentence && !has_state_keyword(&tokens[..keyword_index]) =>
        {
            4
        }
        None if is_sentence && (is_assigned || is_quoted) => 4,
        _ if is_assigned => MIN_UNCONDITIONAL_DISTINCT_WORDS,
        _ => return None,
    };
    let (before, after) = if is_assigned {
        ("", "")
    } else {
        (before, after)
    };
    Some(SlotContext {
        before,
        keyword,
        after,
        min_distinct_values,
    })
}

fn has_state_keyword(tokens: &[Token<'_>]) -> bool {
    tokens
        .iter()
        .rev()
        .take(3)
        .any(|token| matches!(token.text, "state" | "State" | "status"))
}

/// The message without a leading `program:`, which does not distinguish events.
fn strip_program_tag<'s, 'a>(tokens: &'s [Token<'a>]) -> &'s [Token<'a>] {
    match tokens {
        [_, colon, rest @ ..] if colon.text == ":" => rest,
        _ => tokens,
    }
}

/// The number of words that are neither keys nor values of `key=value` pairs.
fn count_free_words(tokens: &[Token<'_>]) -> usize {
    let is_equals = |token_index: Option<usize>| {
        token_index
            .and_then(|token_index| tokens.get(token_index))
            .is_some_and(|token| token.text == "=")
    };
    (0..tokens.len())
        .filter(|&token_index| tokens[token_index].kind == TokenKind::Word)
        .filter(|&token_index| {
            !is_equals(token_index.checked_sub(1)) && !is_equals(Some(token_index + 1))
        })
        .count()
}

fn generalize_keyword_slots(shapes: &mut [Shape<'_>]) {
    let mut slots: HashMap<SlotContext<'_>, Vec<SlotPosition>> = HashMap::new();
    for (index, shape) in shapes.iter().enumerate() {
        let is_sentence = count_free_words(strip_program_tag(&shape.tokens)) >= 3;
        for token_index in 1..shape.tokens.len() {
            if let Some(context) = compute_slot_context(&shape.tokens, token_index, is_sentence) {
                slots.entry(context).or_default().push((index, token_index));
            }
        }
    }
    let slots: Vec<_> = (slots.into_iter())
        .map(|(context, positions)| {
            (
                context,
                SlotValues::from_positions(&positions, shapes),
                positions,
            )
        })
        .filter(|(_, slot_values, _)| !slot_values.are_events())
        .collect();
    // A parameter found in `Failed password for _ from` also applies to `Accepted key for _ from`,
    // and a name seen after `for` is a parameter wherever it follows `for`.
    let mut parameter_contexts = HashSet::new();
    let mut names = HashSet::new();
    for (context, slot_values, _) in &slots {
        if slot_values.0.len() >= context.min_distinct_values.max(3)
            && slot_values.select_wildcard() == ANY_WILDCARD
        {
            parameter_contexts
                .extend((!context.after.is_empty()).then_some((context.keyword, context.after)));
            names.extend(
                slot_values
                    .iter_by_kind(TokenKind::Word)
                    .map(|(name, _)| (context.keyword, name)),
            );
        }
    }
    for (context, slot_values, positions) in &slots {
        let is_known = parameter_contexts.contains(&(context.keyword, context.after))
            || slot_values
                .0
                .keys()
                .all(|name| names.contains(&(context.keyword, *name)));
        if is_known || slot_values.0.len() >= context.min_distinct_values {
            positions.iter().for_each(|&position| {
                replace_with_wildcard(shapes, position, slot_values.select_wildcard())
            });
        }
    }
}

/// Calls `visit` with each group of two or more slots whose shapes are identical in all other
/// tokens. `shapes` must be in descending order of length.
fn for_each_single_token_difference(shapes: &[Shape<'_>], mut visit: impl FnMut(&[SlotPosition])) {
    let hasher = DefaultHashBuilder::default();
    let hash = |shape: &Shape<'_>, index: usize| hasher.hash_one((index, shape.tokens[index].text));
    // A sum of hashes gives the hash of all tokens but one in constant time.
    let sum_hashes = |shape: &Shape<'_>| {
        let hashes = (0..shape.tokens.len()).map(|index| hash(shape, index));
        hashes.fold(0, u64::wrapping_add)
    };
    let total_hashes: Vec<_> = shapes.iter().map(sum_hashes).collect();
    let mut keyed = Vec::new();
    for token_index in 0..shapes.first().map_or(0, |shape| shape.tokens.len()) {
        keyed.clear();
        let long_shapes = shapes
            .iter()
            .take_while(|shape| shape.tokens.len() > token_index);
        for (index, shape) in long_shapes.enumerate() {
            if shape.tokens[token_index].kind != TokenKind::Punctuation {
                keyed.push((
                    total_hashes[index].wrapping_sub(hash(shape, token_index)),
                    index,
                ));
            }
        }
        keyed.sort_unstable();
        for group in keyed
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|group| group.len() > 1)
        {
            visit(&Vec::from_iter(
                group.iter().map(|&(_, index)| (index, token_index)),
            ));
        }
    }
}

fn generalize_single_token_differences(shapes: &mut [Shape<'_>]) -> bool {
    let is_word = |token: &&Token<'_>| token.kind == TokenKind::Word;
    let word_counts: Vec<_> = shapes
        .iter()
        .map(|entry| {
            strip_program_tag(&entry.tokens)
                .iter()
                .filter(is_word)
                .count()
        })
        .collect();
    let mut replacements = Vec::new();
    for_each_single_token_difference(shapes, |positions| {
        let (shape, token_index) = positions[0];
        let other_word_count =
            word_counts[shape].saturating_sub(is_word(&&shapes[shape].tokens[token_index]).into());
        let evidence = SlotEvidence::from_slot_values(
            &SlotValues::from_positions(positions, shapes),
            other_word_count,
        );
        for &position in positions {
            let wildcard = evidence.select_wildcard_for(shapes[position.0].tokens[position.1]);
            replacements.extend(wildcard.map(|wildcard| (position, wildcard)));
        }
    });
    for &(position, wildcard) in &replacements {
        replace_with_wildcard(shapes, position, wildcard);
    }
    !replacements.is_empty()
}

/// The evidence from the values of a slot with no preceding keyword.
#[derive(Default)]
struct SlotEvidence {
    words_vary: bool,
    paths_vary: bool,
    has_values: bool,
    /// The number of numbered words that share each stem without digits, as `u1` and `u2` do.
    stem_counts: HashMap<String, usize>,
}

impl SlotEvidence {
    fn from_slot_values(slot_values: &SlotValues<'_>, other_word_count: usize) -> Self {
        // With no other word in the line, only the slot distinguishes events.
        if other_word_count == 0 {
            return Self::default();
        }
        let word_count = slot_values.iter_by_kind(TokenKind::Word).count();
        // A fixed set of events repeats, whereas names have many values that occur once.
        let singleton_count = slot_values
            .iter_by_kind(TokenKind::Word)
            .filter(|&(_, line_count)| line_count == 1)
            .count();
        let has_long_tail = word_count >= 12 && singleton_count * 2 >= word_count;
        let path_count = slot_values.iter_by_kind(TokenKind::Path).count();
        // Paths that contain ids are usually files; a short list of paths without ids may be
        // endpoints.
        let paths_have_ids = slot_values
            .iter_by_kind(TokenKind::Path)
            .all(|(path, _)| path.contains(VALUE_WILDCARD));
        let mut stem_counts = HashMap::new();
        for (word, _) in slot_values.iter_by_kind(TokenKind::NumberedWord) {
            *stem_counts.entry(strip_digits(word)).or_default() += 1;
        }
        Self {
            words_vary: other_word_count >= 2
                && (word_count >= MIN_UNCONDITIONAL_DISTINCT_WORDS || has_long_tail)
                && !slot_values.are_events(),
            paths_vary: path_count >= 4 && other_word_count >= 3 - usize::from(paths_have_ids)
                || path_count >= 5 * MIN_UNCONDITIONAL_DISTINCT_WORDS,
            has_values: slot_values.0.contains_key(VALUE_WILDCARD),
            stem_counts,
        }
    }

    fn select_wildcard_for(&self, token: Token<'_>) -> Option<&'static str> {
        let is_value = match token.kind {
            _ if self.words_vary => return (token.text != ANY_WILDCARD).then_some(ANY_WILDCARD),
            TokenKind::Path => self.paths_vary || self.has_values,
            TokenKind::NumberedWord => {
                self.has_values || self.stem_counts.get(&strip_digits(token.text)) >= Some(&3)
            }
            TokenKind::Word | TokenKind::Value | TokenKind::Punctuation => false,
        };
        is_value.then_some(VALUE_WILDCARD)
    }
}

fn strip_digits(word: &str) -> String {
    word.replace(|character: char| character.is_ascii_digit(), "")
}
