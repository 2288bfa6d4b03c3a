//! The nodes and the priority queue of one search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::EditKind;
use super::rule_product::ProductId;
use crate::{StateId, Transition};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct SearchState {
    pub(super) position: usize,
    pub(super) machine: StateId,
    pub(super) rules: ProductId,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub(super) state: SearchState,
    pub(super) cost: u32,
    pub(super) parent: usize,
    pub(super) edit: Option<EditKind>,
    pub(super) transition: Option<Transition>,
}

/// The greatest entry is expanded first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct QueueEntry {
    pub(super) estimated_cost: Reverse<u32>,
    pub(super) position: usize,
    /// The sum of the distances of the machine and of each rule.
    pub(super) total_distance: Reverse<u32>,
    /// The successors of the latest node come first, in the order in which they were added.
    pub(super) parent: usize,
    pub(super) node: Reverse<usize>,
    pub(super) stage: ExpansionStage,
}

/// The successors that a queue entry adds. Most insertions are never expanded, so each is built only
/// when the search reaches its estimated cost (partial expansion).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ExpansionStage {
    Match,
    /// The deletion, and the insertions whose estimated cost is at most the entry's.
    FirstEdits,
    /// The insertions whose estimated cost equals the entry's.
    DeferredInsertions,
}

#[derive(Default)]
pub(super) struct Frontier {
    pub(super) nodes: Vec<Node>,
    pub(super) costs: HashMap<SearchState, u32>,
    pub(super) queue: BinaryHeap<QueueEntry>,
    /// A buffer that is reused between expansions.
    pub(super) insertions: Vec<Transition>,
}
