//! The messages that matched no template, and the statistics that select their outcome fields.

use std::hash::{BuildHasher, Hash};

use automata_core::{Alphabet, Symbol};
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use indexmap::IndexMap;

use super::lexer::{self, ANY_WILDCARD, TokenKind, VALUE_WILDCARD};
use super::matcher::{self, TemplateMatcher};
use super::miner;
use super::outcomes::FieldKind;
use super::parsed::{Field, ParsedMessage, list_fields};
use super::template::{Template, mark_outcomes};

/// The most distinct values of an outcome that its key identifies, and of any other.
const MAX_KEYED_VALUE_COUNT: usize = 32;
const MAX_UNCLASSIFIED_VALUE_COUNT: usize = 6;
/// A keyed outcome with at most this many distinct values needs no minimum number of lines.
const SMALL_VALUE_COUNT: usize = 3;
/// An unclassified field must occur in this many traces. Trace counts saturate at this value.
const MIN_FIELD_TRACE_COUNT: usize = 16;
/// A value in fewer traces is rare.
const MIN_VALUE_TRACE_COUNT: usize = 5;
/// The largest percentage of an unclassified field's lines that may hold rare values.
const MAX_RARE_LINE_PERCENT: u64 = 2;

/// Everything about a message that its event name can depend on.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    shape: Symbol,
    /// The prefix and the suffix are symbols of [`Corpus::affixes`].
    prefix: Symbol,
    suffix: Symbol,
    fields: Box<[Field]>,
}

#[derive(Default)]
struct Support {
    line_count: u64,
    /// The hashes of up to [`MIN_FIELD_TRACE_COUNT`] distinct traces.
    trace_hashes: Vec<u64>,
}

impl Support {
    fn add_lines(&mut self, line_count: u64, trace_hashes: &[u64]) {
        self.line_count += line_count;
        for hash in trace_hashes {
            if self.trace_hashes.len() < MIN_FIELD_TRACE_COUNT && !self.trace_hashes.contains(hash)
            {
                self.trace_hashes.push(*hash);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Corpus {
    shapes: Alphabet,
    affixes: Alphabet,
    variants: IndexMap<Variant, Support, DefaultHashBuilder>,
    /// The distinct values by shape and item index. A field with too many is omitted from further
    /// variants, which keeps their number small.
    field_values: HashMap<(Symbol, usize), HashSet<String>>,
    hasher: DefaultHashBuilder,
}

impl Corpus {
    /// Returns the index of the variant of `message`.
    pub(super) fn intern_variant(&mut self, message: &ParsedMessage) -> Symbol {
        let shape = self.shapes.intern_name(&message.shape);
        let has_few_values = |field: &&Field| {
            let values = self.field_values.entry((shape, field.item_index));
            let values = values.or_default();
            let limit = get_max_value_count(field.kind);
            if values.len() <= limit && !values.contains(&field.value) {
                values.insert(field.value.clone());
            }
            values.len() <= limit
        };
        let entry = self.variants.entry(Variant {
            shape,
            prefix: self.affixes.intern_name(&message.prefix),
            suffix: self.affixes.intern_name(&message.suffix),
            fields: (message.fields.iter().filter(has_few_values).cloned()).collect(),
        });
        let index = entry.index();
        entry.or_default();
        Symbol(index as u32)
    }

    /// Counts a line of `variant` for the trace that `trace_key` identifies.
    #[inline]
    pub(super) fn count_line(&mut self, variant: Symbol, trace_key: impl Hash) {
        let support = &mut self.variants[variant.as_index()];
        if support.trace_hashes.len() < MIN_FIELD_TRACE_COUNT {
            support.add_lines(1, &[self.hasher.hash_one(trace_key)]);
        } else {
            support.line_count += 1;
        }
    }

    pub(super) fn has_field_containing(&self, variant: Symbol, text: &str) -> bool {
        (self.variants.get_index(variant.as_index())).is_some_and(|(variant, _)| {
            variant
                .fields
                .iter()
                .any(|field| field.value.contains(text))
        })
    }

    /// Returns the mined templates, and the event name of each variant. The matcher assigns the
    /// variants to templates, as it will for later logs.
    pub(super) fn mine_templates(self) -> (Vec<String>, Vec<String>) {
        let patterns = miner::mine_templates(self.list_shapes());
        let matcher = TemplateMatcher::new(patterns.iter().map(String::as_str));
        let pattern_indices: Vec<_> = (self.shapes.iter_names())
            .map(|shape| matcher.find_first_match(&lexer::tokenize_message(shape)))
            .collect();
        drop(matcher);
        self.split_by_outcome(patterns, &pattern_indices)
    }

    /// Each shape with its number of lines.
    fn list_shapes(&self) -> Vec<(&str, u64)> {
        let mut shapes: Vec<_> = self.shapes.iter_names().map(|shape| (shape, 0)).collect();
        for (variant, support) in &self.variants {
            shapes[variant.shape.as_index()].1 += support.line_count;
        }
        shapes
    }

    /// Returns the `patterns` that match a shape, with their outcome wildcards marked, and the
    /// event name of each variant. `pattern_indices` holds the pattern of each shape.
    fn split_by_outcome(
        &self,
        patterns: Vec<String>,
        pattern_indices: &[Option<usize>],
    ) -> (Vec<String>, Vec<String>) {
        let word_fields: Vec<_> = (self.shapes.iter_names().zip(pattern_indices))
            .map(|(shape, index)| {
                let pattern = index.map(|index| &patterns[index]);
                let generalized = pattern.filter(|&pattern| pattern != shape);
                generalized.map_or_default(|pattern| list_word_fields(shape, pattern))
            })
            .collect();
        let mut statistics: Vec<PatternStatistics<'_>> = Vec::new();
        statistics.resize_with(patterns.len(), PatternStatistics::default);
        for (variant, support) in &self.variants {
            let shape = variant.shape.as_index();
            if let Some(index) = pattern_indices[shape] {
                statistics[index]
                    .add_fields(variant.fields.iter().chain(&word_fields[shape]), support);
            }
        }
        let entries: Vec<_> = (patterns.into_iter().zip(&statistics))
            .map(|(pattern, statistics)| match statistics.fields.is_empty() {
                true => pattern,
                false => mark_outcomes(&pattern, |item_index| statistics.is_outcome(item_index)),
            })
            .collect();
        let get_name = |variant: &Variant| {
            let shape = variant.shape.as_index();
            let get_value = |item_index| {
                let mut fields = variant.fields.iter().chain(&word_fields[shape]);
                let field = fields.find(|field| field.item_index == item_index)?;
                Some(field.value.as_str().into())
            };
            let prefix = self.affixes.get_name(variant.prefix);
            let mut name = String::new();
            match pattern_indices[shape] {
                Some(index) => {
                    Template::parse(&entries[index]).write_name(prefix, get_value, &mut name)
                }
                None => name.extend([prefix, self.shapes.get_name(variant.shape)]),
            }
            name + self.affixes.get_name(variant.suffix)
        };
        let names = self.variants.keys().map(get_name).collect();
        let used_entries = (entries.into_iter().zip(&statistics))
            .filter_map(|(entry, statistics)| (statistics.line_count > 0).then_some(entry));
        (used_entries.collect(), names)
    }
}

/// The candidate fields among the words and paths of `shape` that are wildcards in `pattern`.
fn list_word_fields(shape: &str, pattern: &str) -> Vec<Field> {
    let pattern = matcher::lex_pattern(pattern);
    list_fields(&lexer::tokenize_message(shape), |item_index, atom| {
        let is_wildcard = (pattern.get(item_index))
            .is_some_and(|token| matches!(token.text, VALUE_WILDCARD | ANY_WILDCARD));
        is_wildcard && atom.kind != TokenKind::Value
    })
}

fn get_max_value_count(kind: FieldKind) -> usize {
    match kind {
        FieldKind::Outcome => MAX_KEYED_VALUE_COUNT,
        FieldKind::Unclassified => MAX_UNCLASSIFIED_VALUE_COUNT,
    }
}

#[derive(Default)]
struct PatternStatistics<'a> {
    line_count: u64,
    fields: HashMap<usize, FieldStatistics<'a>>,
}

#[derive(Default)]
struct FieldStatistics<'a> {
    total: Support,
    is_keyed: bool,
    values: HashMap<&'a str, Support>,
}

impl<'a> PatternStatistics<'a> {
    fn add_fields(&mut self, fields: impl Iterator<Item = &'a Field>, support: &Support) {
        self.line_count += support.line_count;
        for field in fields {
            let statistics = self.fields.entry(field.item_index).or_default();
            statistics.is_keyed |= field.kind == FieldKind::Outcome;
            let value_support = statistics.values.entry(&field.value).or_default();
            value_support.add_lines(support.line_count, &support.trace_hashes);
            (statistics.total).add_lines(support.line_count, &support.trace_hashes);
        }
    }

    fn is_outcome(&self, item_index: usize) -> bool {
        let is_in_every_line =
            |field: &&FieldStatistics<'_>| field.total.line_count == self.line_count;
        let Some(field) = self.fields.get(&item_index).filter(is_in_every_line) else {
            return false;
        };
        let value_count = field.values.len();
        if field.is_keyed {
            // Values that rarely repeat predict further new values in healthy logs.
            let values_repeat = value_count.pow(2) as u64 <= 2 * self.line_count;
            return value_count <= SMALL_VALUE_COUNT
                || value_count <= MAX_KEYED_VALUE_COUNT && values_repeat;
        }
        let rare_line_count: u64 = (field.values.values())
            .filter(|support| support.trace_hashes.len() < MIN_VALUE_TRACE_COUNT)
            .map(|support| support.line_count)
            .sum();
        value_count <= MAX_UNCLASSIFIED_VALUE_COUNT
            && field.total.trace_hashes.len() >= MIN_FIELD_TRACE_COUNT
            && rare_line_count * 100 <= self.line_count * MAX_RARE_LINE_PERCENT
    }
}
