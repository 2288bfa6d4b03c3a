//! The prefixes that container runtimes and their tools put before each log line.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::compile_constant;

/// The source prefix of `kubectl logs --prefix` or `docker compose logs`, and then the timestamp of
/// `--timestamps` or the timestamp, stream and tag of the Container Runtime Interface (CRI).
static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    compile_constant(concat!(
        r"(?-u)^(?:\[pod/[\w.-]+/(?<container>[\w.-]+)\] |",
        r"(?<replicated>[A-Za-z][\w.-]*)[-_]\d{1,3} +\|(?: |$)|(?<named>[a-z][\w.-]*)  +\|(?: |$))?",
        r"(?:\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+) (?<stream>stdout|stderr) (?<tag>[PF])(?: |$)|",
        r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}(?:Z|[+-][\d:]+) )?"
    ))
});

/// The container prefix of a line. The default is the absence of one.
#[derive(Default)]
pub(super) struct ContainerPrefix<'a> {
    /// The length in bytes.
    pub(super) length: usize,
    /// The name of the container, without its replica number.
    pub(super) service: Option<&'a str>,
    /// The CRI stream: `stdout` or `stderr`.
    pub(super) stream: Option<&'a str>,
    /// Whether the next CRI line of the same stream continues this one.
    pub(super) is_partial: bool,
}

impl<'a> ContainerPrefix<'a> {
    pub(super) fn parse(line: &'a str) -> Self {
        // Most lines have no prefix, and finding a match is faster than capturing its groups.
        let has_prefix =
            may_have_prefix(line) && PREFIX.find(line).is_some_and(|prefix| !prefix.is_empty());
        let Some(captures) = has_prefix.then(|| PREFIX.captures(line)).flatten() else {
            return Self::default();
        };
        let get_group = |name: &str| captures.name(name).map(|group| group.as_str());
        Self {
            length: captures.get_match().end(),
            service: (["container", "replicated", "named"].into_iter()).find_map(get_group),
            stream: get_group("stream"),
            is_partial: get_group("tag") == Some("P"),
        }
    }
}

/// A necessary condition for a non-empty match of [`PREFIX`], which is much cheaper to test.
fn may_have_prefix(line: &str) -> bool {
    let bytes = line.as_bytes();
    let (word, rest) = bytes.split_at(memchr::memchr(b' ', bytes).unwrap_or(bytes.len()));
    let has_nanoseconds =
        word.get(19) == Some(&b'.') && word.get(28).is_some_and(u8::is_ascii_digit);
    has_nanoseconds
        || word.starts_with(b"[pod/")
        || rest.starts_with(b" std")
        || rest.trim_ascii_start().starts_with(b"|")
}

/// Joins the partial CRI lines of each stream.
#[derive(Default)]
pub(super) struct PartialLines {
    /// The stream, the first line number and the text so far of each incomplete line.
    pending: Vec<(String, u64, String)>,
}

impl PartialLines {
    /// Whether a line with `prefix` is one part of a longer line.
    pub(super) fn is_part(&self, prefix: &ContainerPrefix<'_>) -> bool {
        prefix.is_partial || (self.pending.iter()).any(|partial| Some(&*partial.0) == prefix.stream)
    }

    /// Adds a part. After the last part, returns the number and text of the whole line, which has
    /// the prefix of the first part.
    pub(super) fn add_part(
        &mut self,
        prefix: &ContainerPrefix<'_>,
        number: u64,
        text: &str,
    ) -> Option<(u64, String)> {
        let stream = prefix.stream?;
        let Some(index) = self.pending.iter().position(|partial| partial.0 == stream) else {
            self.pending
                .push((stream.to_owned(), number, text.to_owned()));
            return None;
        };
        let joined = &mut self.pending[index].2;
        joined.push_str(&text[prefix.length..]);
        if prefix.is_partial && joined.len() < crate::limits::MAX_RECORD_BYTES {
            return None;
        }
        let (_, number, joined) = self.pending.remove(index);
        Some((number, joined))
    }

    /// The number and text of each line whose last part is missing.
    pub(super) fn into_incomplete_lines(self) -> impl Iterator<Item = (u64, String)> {
        (self.pending.into_iter()).map(|(_, number, text)| (number, text))
    }
}
