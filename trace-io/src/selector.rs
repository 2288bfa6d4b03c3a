//! Selects values for `--trace-id` and `--event`: by field name, by regular expression, or by both
//! as `FIELD~REGEX`.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use regex::{Captures, Regex};

use crate::Error;

/// Compiles `pattern`, the value of `flag`. The error names both.
pub(crate) fn compile_pattern(flag: &str, pattern: &str) -> Result<Regex, Error> {
    Regex::new(pattern).map_err(|error| build_pattern_error(flag, pattern, &error))
}

/// The error for a `pattern`, given as `flag`, that does not compile.
pub(crate) fn build_pattern_error(flag: &str, pattern: &str, error: &dyn Display) -> Error {
    let error = error.to_string();
    let cause = error.lines().last().unwrap_or_default();
    let cause = cause.trim_start_matches("error: ");
    Error::new(format!(
        "{flag} `{pattern}` is not a valid regular expression: {cause}"
    ))
}

/// A regular expression whose groups are the selected value. One without groups selects its match.
#[derive(Debug, Clone)]
pub(crate) struct ValuePattern(Arc<Regex>);

impl ValuePattern {
    /// Compiles `pattern`. The error names `flag`.
    pub(crate) fn new(flag: &str, pattern: &str) -> Result<Self, Error> {
        Ok(Self(Arc::new(compile_pattern(flag, pattern)?)))
    }

    /// The groups of the first match in `text`, joined with `+`.
    pub(crate) fn join_groups<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        let captures = self.0.captures(text)?;
        join_parts(iterate_groups(&captures).map(|range| text[range].trim_ascii().into()))
    }

    /// The first group of each match in `text`, without duplicates or empty values, in order.
    pub(crate) fn find_distinct<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let mut seen = hashbrown::HashSet::new();
        (self.0.captures_iter(text))
            .filter_map(move |captures| Some(&text[iterate_groups(&captures).next()?]))
            .filter(move |value| !value.is_empty() && seen.insert(*value))
    }
}

/// The groups that participated in the match, as in `id=(\d+)|job (\d+)`, or else the whole match.
fn iterate_groups(captures: &Captures<'_>) -> impl Iterator<Item = Range<usize>> {
    let first_group = usize::from(captures.len() > 1);
    let groups = captures.iter().skip(first_group).flatten();
    groups.map(|group| group.range())
}

/// Joins the non-empty `parts` of an event name with `+`. Returns `None` if there are none.
pub(crate) fn join_parts<'a>(
    parts: impl IntoIterator<Item = Cow<'a, str>>,
) -> Option<Cow<'a, str>> {
    let non_empty = parts.into_iter().filter(|part| !part.is_empty());
    non_empty.reduce(|mut joined, part| {
        joined.to_mut().extend(["+", &part]);
        joined
    })
}

/// An option value of the form `FIELD` or `FIELD~REGEX`. A field's name may itself contain `~`, so
/// the input decides where the value is split: the longest existing field name is used.
#[derive(Debug, Clone)]
pub(crate) struct Selector {
    text: String,
    /// The index of each `~` in `text`, last first, and the pattern that follows it.
    splits: Vec<(usize, Result<ValuePattern, Error>)>,
    /// The whole of `text` as a pattern, if it has a group or an escape and no `~`.
    bare_pattern: Option<ValuePattern>,
}

impl Selector {
    /// Parses `text`, the value of `flag`. An invalid pattern is reported only when it is used.
    pub(crate) fn new(flag: &str, text: &str) -> Self {
        let splits = text.rmatch_indices('~');
        let splits = splits.map(|(index, _)| (index, ValuePattern::new(flag, &text[index + 1..])));
        Self {
            text: text.to_owned(),
            splits: splits.collect(),
            bare_pattern: (text.contains(['(', '\\']) && !text.contains('~'))
                .then(|| ValuePattern::new(flag, text).ok())
                .flatten(),
        }
    }

    /// The selector as a regular expression, for a record that has a message and no such field.
    pub(crate) fn get_bare_pattern(&self) -> Option<&ValuePattern> {
        self.bare_pattern.as_ref()
    }

    /// Finds the selected field with `lookup`, which maps a field name to its index or value, and
    /// returns that with the pattern to apply to it.
    pub(crate) fn find_field<T>(
        &self,
        mut lookup: impl FnMut(&str) -> Option<T>,
    ) -> Result<Option<(T, Option<&ValuePattern>)>, Error> {
        if let Some(field) = lookup(&self.text) {
            return Ok(Some((field, None)));
        }
        for (index, pattern) in &self.splits {
            if let Some(field) = lookup(&self.text[..*index]) {
                return Ok(Some((field, Some(pattern.as_ref().map_err(Error::clone)?))));
            }
        }
        Ok(None)
    }

    /// The selected part of an event name. `lookup` maps a field name to its value. Combine the
    /// results of several selectors with [`join_parts`].
    pub(crate) fn select_name<'a>(
        &self,
        lookup: impl FnMut(&str) -> Option<Cow<'a, str>>,
    ) -> Result<Option<Cow<'a, str>>, Error> {
        Ok(match self.find_field(lookup)? {
            None => None,
            Some((value, None)) => Some(value),
            Some((value, Some(pattern))) => {
                (pattern.join_groups(&value)).map(|name| name.into_owned().into())
            }
        })
    }

    /// The selected trace ids: the field's value, or each distinct match of the pattern in it.
    pub(crate) fn select_ids<'a>(
        &self,
        lookup: impl FnMut(&str) -> Option<Cow<'a, str>>,
    ) -> Result<Vec<Cow<'a, str>>, Error> {
        Ok(match self.find_field(lookup)? {
            None => Vec::new(),
            Some((value, None)) => vec![value],
            Some((value, Some(pattern))) => (pattern.find_distinct(&value))
                .map(|id| id.to_owned().into())
                .collect(),
        })
    }
}
