//! The regular expressions that select the fields of a raw log line.

use std::fmt::Display;
use std::ops::Range;

use regex_automata::meta::{Cache, Regex};
use regex_automata::util::captures::Captures;
use regex_automata::{Input, Span};
use regex_syntax::hir::{Hir, HirKind};

use crate::Error;
use crate::selector::build_pattern_error;

/// A regular expression whose groups, or else whose whole match, form a value. Unlike a
/// `ValuePattern` it owns its cache and capture buffer, since it is applied to every line.
#[derive(Clone)]
pub(super) struct Pattern {
    regex: Regex,
    cache: Cache,
    captures: Captures,
    /// The number of bytes of each match before and after the only group, if they are constant.
    /// The group is then located without capturing, which is several times faster.
    margins: Option<(usize, usize)>,
}

impl Pattern {
    pub(super) fn new(flag: &str, pattern: &str) -> Result<Self, Error> {
        let build_error = |error: &dyn Display| build_pattern_error(flag, pattern, error);
        let hir = regex_syntax::parse(pattern).map_err(|error| build_error(&error))?;
        let regex = (Regex::builder().build_from_hir(&hir)).map_err(|error| build_error(&error))?;
        Ok(Self {
            cache: regex.create_cache(),
            captures: regex.create_captures(),
            regex,
            margins: measure_margins(&hir),
        })
    }

    /// The text of the first participating group of the first match.
    pub(super) fn find_value<'a>(&mut self, line: &'a str) -> Option<&'a str> {
        let mut groups = Vec::new();
        self.append_groups(line, 0, &mut groups)?;
        Some(&line[groups.first()?.clone()])
    }

    /// Appends to `groups` the ranges of the outermost participating groups of the first match at
    /// or after `offset`. In `id=(\d+)|job (\d+)` only one group participates. Returns the offset
    /// of the next search, or `None` if nothing was appended.
    #[inline]
    pub(super) fn append_groups(
        &mut self,
        line: &str,
        offset: usize,
        groups: &mut Vec<Range<usize>>,
    ) -> Option<usize> {
        let input = Input::new(line).range(offset..);
        let whole = if let Some((before, after)) = self.margins {
            let whole = self.regex.search_with(&mut self.cache, &input)?;
            groups.push(whole.start() + before..whole.end() - after);
            whole
        } else {
            (self.regex).search_captures_with(&mut self.cache, &input, &mut self.captures);
            let whole = self.captures.get_match()?;
            let first_index = usize::from(self.captures.group_len() > 1);
            let mut previous_end = None;
            for index in first_index..self.captures.group_len() {
                if let Some(Span { start, end }) = self.captures.get_group(index)
                    && previous_end.is_none_or(|previous_end| start >= previous_end)
                {
                    groups.push(start..end);
                    previous_end = Some(end);
                }
            }
            previous_end.and(Some(whole))?
        };
        Some(if whole.is_empty() {
            line.len()
        } else {
            whole.end()
        })
    }
}

/// See [`Pattern::margins`].
fn measure_margins(hir: &Hir) -> Option<(usize, usize)> {
    let parts = match hir.kind() {
        HirKind::Concat(parts) => parts,
        _ => std::slice::from_ref(hir),
    };
    let measure = |parts: &[Hir]| -> Option<usize> {
        let lengths = parts.iter().map(Hir::properties).map(|properties| {
            (properties.minimum_len()).filter(|&length| properties.maximum_len() == Some(length))
        });
        lengths.sum()
    };
    match hir.properties().explicit_captures_len() {
        0 => Some((0, 0)),
        1 => {
            let index =
                (parts.iter()).position(|part| matches!(part.kind(), HirKind::Capture(_)))?;
            Some((measure(&parts[..index])?, measure(&parts[index + 1..])?))
        }
        _ => None,
    }
}
