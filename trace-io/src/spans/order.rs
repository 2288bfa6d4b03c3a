//! The order of the spans of one trace.

use hashbrown::{HashMap, HashSet};

/// The fields of a span that determine its position in its trace.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SpanHeader {
    /// The start time in nanoseconds, or 0 if it is unknown.
    pub(crate) start: i64,
    /// The span id, or 0 if there is none.
    pub(crate) id: u64,
    /// The parent's span id, or 0 for a root span.
    pub(crate) parent_id: u64,
    pub(crate) role: SpanRole,
}

/// What a record implies about the rest of its trace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum SpanRole {
    #[default]
    Internal,
    /// A server or consumer span, whose parent may be in a process that exports no spans.
    Entry,
    /// A log record, which is not part of the span tree.
    Log,
}

#[derive(Clone, Copy)]
pub(super) struct Span<T> {
    pub(super) header: SpanHeader,
    pub(super) payload: T,
}

/// Returns the indices of `spans`, which are in input order, by start time. Among equal start
/// times, each parent precedes its descendants, and siblings keep their input order.
///
/// A span with the id, start time and `get_name` of an earlier one is a retransmission, and is
/// omitted. The id alone is not enough, since Zipkin's clients and servers share one.
pub(super) fn order_spans<'a, T, N: Eq + std::hash::Hash>(
    spans: &'a [Span<T>],
    get_name: impl Fn(&'a T) -> N,
) -> Vec<usize> {
    let mut start = i64::MIN;
    let mut by_start: Vec<(i64, usize)> = Vec::with_capacity(spans.len());
    for (index, span) in spans.iter().enumerate() {
        // A span without a start time follows its predecessor in the input.
        if span.header.start != 0 {
            start = span.header.start;
        }
        by_start.push((start, index));
    }
    by_start.sort_unstable();
    let mut order = Vec::with_capacity(spans.len());
    for tied in by_start.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, index)] = tied {
            order.push(*index);
            continue;
        }
        let mut seen = HashSet::new();
        let indices = tied.iter().map(|&(_, index)| index).filter(|&index| {
            let Span { header, payload } = &spans[index];
            header.id == 0 || seen.insert((header.id, get_name(payload)))
        });
        append_in_preorder(spans, &indices.collect::<Vec<_>>(), &mut order);
    }
    order
}

fn append_in_preorder<T>(spans: &[Span<T>], indices: &[usize], order: &mut Vec<usize>) {
    let ids = indices.iter().map(|&index| spans[index].header.id);
    let ids: HashSet<u64> = ids.filter(|&id| id != 0).collect();
    let mut children: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut stack = Vec::new();
    for &index in indices.iter().rev() {
        match spans[index].header.parent_id {
            parent_id if ids.contains(&parent_id) => {
                children.entry(parent_id).or_default().push(index);
            }
            _ => stack.push(index),
        }
    }
    while let Some(index) = stack.pop() {
        order.push(index);
        stack.extend(children.remove(&spans[index].header.id).unwrap_or_default());
    }
    // Spans whose parent ids form a cycle are unreachable from any root.
    let has_unvisited_parent =
        |index: &&usize| children.contains_key(&spans[**index].header.parent_id);
    order.extend(indices.iter().filter(has_unvisited_parent));
}
