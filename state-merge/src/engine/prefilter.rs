//! A read-only, batched pre-check that rejects invalid merges of one blue state.
//!
//! Most merges are invalid, and a fold detects that at the cost of a cache miss and a branch
//! misprediction per join. One traversal of the blue subtree, with a lane for each red state,
//! avoids both costs. The traversal ignores the edges and labels that a fold would add, so it can
//! pass an invalid merge but never rejects a valid one.

use prefetch_index::prefetch_index;

use super::hypothesis::{Hypothesis, Id, NO_EDGE, UNLABELLED};

/// The maximum number of red states per traversal. It trades cache usage for fewer traversals.
const LANE_COUNT: usize = 1024;
const MAX_DEPTH: usize = 48;

/// The current position of one red state in the traversal.
#[derive(Clone, Copy, Default)]
struct Lane {
    /// The edge to the current state. Its target is read in the next step, after a prefetch.
    edge: Id,
    index: u32,
}

/// An edge of the blue subtree that has not been traversed.
#[derive(Clone, Copy)]
struct PendingEdge {
    edge: Id,
    symbol: u32,
    source_depth: u32,
    /// The range of the lanes that reach its source.
    lane_range: (u32, u32),
}

/// The reusable buffers of the prefilter.
#[derive(Clone)]
pub(crate) struct MergePrefilter {
    /// A stack of the lanes that reach each state of the current path.
    lanes: Vec<Lane>,
    pending_edges: Vec<PendingEdge>,
    /// By lane index: whether no conflict has been found.
    is_active: Box<[bool; LANE_COUNT]>,
    evidence: Vec<f32>,
    /// The work done so far, converted from lane steps to joins.
    pub(crate) work: u64,
}

impl Default for MergePrefilter {
    fn default() -> Self {
        Self {
            lanes: Vec::new(),
            pending_edges: Vec::new(),
            is_active: Box::new([false; LANE_COUNT]),
            evidence: Vec::new(),
            work: 0,
        }
    }
}

impl MergePrefilter {
    /// Calls `on_candidate`, in order, with the index in `reds` of each state that `blue` may merge
    /// with.
    pub(crate) fn filter_candidates(
        &mut self,
        hypothesis: &Hypothesis,
        blue: Id,
        reds: &[Id],
        mut on_candidate: impl FnMut(usize),
    ) {
        self.run_batches::<false>(hypothesis, blue, reds, &|_| 0.0, |index, _| {
            on_candidate(index)
        });
    }

    /// Like [`Self::filter_candidates`], and also sums the `weight` of the matching labels.
    pub(crate) fn score_candidates(
        &mut self,
        hypothesis: &Hypothesis,
        blue: Id,
        reds: &[Id],
        weight: &impl Fn(u32) -> f32,
        on_candidate: impl FnMut(usize, f32),
    ) {
        self.run_batches::<true>(hypothesis, blue, reds, weight, on_candidate);
    }

    fn run_batches<const WEIGH: bool>(
        &mut self,
        hypothesis: &Hypothesis,
        blue: Id,
        reds: &[Id],
        weight: &impl Fn(u32) -> f32,
        mut on_candidate: impl FnMut(usize, f32),
    ) {
        for (chunk_index, reds) in reds.chunks(LANE_COUNT).enumerate() {
            self.is_active[..reds.len()].fill(true);
            if WEIGH {
                self.evidence.clear();
                self.evidence.resize(reds.len(), 0.0);
            }
            if hypothesis.can_conflict {
                self.traverse_subtree::<WEIGH>(hypothesis, blue, reds, weight);
            }
            for index in 0..reds.len() {
                if self.is_active[index] {
                    let evidence = if WEIGH { self.evidence[index] } else { 0.0 };
                    on_candidate(chunk_index * LANE_COUNT + index, evidence);
                }
            }
        }
    }

    fn traverse_subtree<const WEIGH: bool>(
        &mut self,
        hypothesis: &Hypothesis,
        blue: Id,
        reds: &[Id],
        weight: &impl Fn(u32) -> f32,
    ) {
        let required_length = reds.len() * (MAX_DEPTH + 1);
        if self.lanes.len() < required_length {
            self.lanes.resize(required_length, Lane::default());
        }
        let (lanes, is_active) = (&mut self.lanes[..], &mut *self.is_active);
        // A red state is the target of its own incoming edge.
        for ((lane, &edge), index) in lanes.iter_mut().zip(reds).zip(0..) {
            *lane = Lane { edge, index };
        }
        self.pending_edges.clear();
        let (mut node, mut depth, mut active_count) = (blue, 0, reds.len());
        let (mut start, mut end) = (0, reds.len());
        loop {
            let label = hypothesis.get_label(node);
            if label != UNLABELLED {
                let weight = if WEIGH { weight(label) } else { 0.0 };
                for lane in &lanes[start..end] {
                    let red_label = hypothesis.get_label(hypothesis.get_target(lane.edge));
                    let is_conflict = (red_label != label) & (red_label != UNLABELLED);
                    is_active[lane.index as usize % LANE_COUNT] = !is_conflict;
                    active_count -= usize::from(is_conflict);
                    if WEIGH {
                        self.evidence[lane.index as usize] +=
                            weight * f32::from(u8::from(red_label == label));
                    }
                }
            }
            if start < end && depth < MAX_DEPTH as u32 {
                hypothesis.for_each_edge(node, |symbol, edge| {
                    hypothesis.prefetch_state(edge);
                    self.pending_edges.push(PendingEdge {
                        edge,
                        symbol,
                        source_depth: depth,
                        lane_range: (start as u32, end as u32),
                    })
                });
            }
            // The last remaining candidate is folded next anyway, which is no slower than
            // continuing the traversal.
            if active_count <= usize::from(!WEIGH) {
                return;
            }
            let Some(pending) = self.pending_edges.pop() else {
                return;
            };
            (node, depth) = (pending.edge, pending.source_depth + 1);
            start = pending.lane_range.1 as usize;
            let (used_lanes, free_lanes) = lanes.split_at_mut(start);
            let source_lanes = &used_lanes[pending.lane_range.0 as usize..];
            self.work += 1 + source_lanes.len() as u64 / 4;
            let lane_sets = (source_lanes, free_lanes);
            end =
                start + advance_lanes(hypothesis, pending, lane_sets, is_active, &mut active_count);
        }
    }
}

/// Moves the active lanes of `from` along one edge into `to`, and returns how many could follow it.
#[inline(always)]
fn advance_lanes(
    hypothesis: &Hypothesis,
    PendingEdge { edge, symbol, .. }: PendingEdge,
    (from, to): (&[Lane], &mut [Lane]),
    is_active: &mut [bool; LANE_COUNT],
    active_count: &mut usize,
) -> usize {
    let mut lane_count = 0;
    if hypothesis.is_binary() && hypothesis.outputs.is_empty() {
        let nodes = &hypothesis.nodes[..];
        for &Lane { edge, index } in from {
            let edge = nodes[nodes[edge as usize].target as usize].edges[symbol as usize % 2];
            let is_kept = (edge != NO_EDGE) & is_active[index as usize % LANE_COUNT];
            prefetch_index(nodes, edge as usize);
            to[lane_count] = Lane { edge, index };
            lane_count += usize::from(is_kept);
        }
        return lane_count;
    }
    let output = hypothesis.get_output(edge);
    for &Lane { edge, index } in from {
        let Ok(red_edge) = hypothesis.locate_edge(hypothesis.get_target(edge), symbol) else {
            continue;
        };
        let is_active = &mut is_active[index as usize % LANE_COUNT];
        let is_conflict = *is_active & (hypothesis.get_output(red_edge) != output);
        *is_active &= !is_conflict;
        *active_count -= usize::from(is_conflict);
        to[lane_count] = Lane {
            edge: red_edge,
            index,
        };
        lane_count += usize::from(*is_active);
    }
    lane_count
}
