//! The storage of a partly folded prefix tree, and its undo log.

use super::breadth_first::BinaryFoldBuffers;
use super::counts::Counts;

/// The id of a state, or of its incoming edge in the prefix tree.
pub(crate) type Id = u32;

/// The start state.
pub(crate) const ROOT: Id = 0;
/// The sentinel for a missing edge. The root has no incoming edge, so its id is unused as an edge
/// id.
pub(super) const NO_EDGE: Id = 0;

pub(crate) const UNLABELLED: u32 = 0;
/// The label of a node at which no trace of a positive-only sample ends. Real labels have larger
/// values.
pub(crate) const NON_FINAL: u32 = 1;
pub(crate) const REJECTING: u32 = 2;
pub(crate) const ACCEPTING: u32 = 3;

/// The number of nodes whose copying counts as one work unit (one join).
const NODES_COPIED_PER_JOIN: u64 = 16;

/// One step of a red-blue learner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Decision {
    Promote { blue: Id },
    Merge { blue: Id, red: Id },
}

impl Decision {
    /// Returns the blue state that is promoted or merged.
    pub(crate) fn get_blue_state(self) -> Id {
        let (Self::Promote { blue } | Self::Merge { blue, .. }) = self;
        blue
    }
}

/// The data that every fold reads, kept small for cache efficiency.
#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    pub(super) edges: [Id; 2],
    /// The target of this node's incoming edge: the node itself, until it is merged.
    pub(super) target: Id,
    pub(super) label: u32,
}

/// An edge's entry in the digital search tree of its source state.
#[derive(Clone, Copy, Default)]
pub(super) struct Branch {
    pub(super) symbol: u32,
    pub(super) siblings: [Id; 2],
}

#[derive(Clone, Copy, Default)]
pub(super) struct NodeCounts {
    pub(super) state_counts: Counts,
    pub(super) edge_count: u32,
}

/// Buffers that folds reuse.
#[derive(Clone, Default)]
pub(super) struct FoldBuffers {
    pub(super) pending_joins: Vec<(Id, Id)>,
    pub(super) siblings: Vec<Id>,
    pub(super) shared_counts: Vec<(u32, u32)>,
}

impl FoldBuffers {
    #[inline(always)]
    pub(super) fn start_fold(&mut self, red: Id, blue: Id) {
        self.pending_joins.clear();
        self.siblings.clear();
        self.pending_joins.push((red, blue));
    }
}

/// The overwritten values, newest last.
#[derive(Clone, Default)]
pub(super) struct UndoLog {
    pub(super) nodes: Vec<(Id, Node)>,
    pub(super) branches: Vec<(Id, Branch)>,
    pub(super) dense_links: Vec<(u32, Id)>,
    pub(super) counts: Vec<(Id, NodeCounts)>,
}

/// A position in the undo log to which a hypothesis can be rolled back.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    pub(super) node_log_length: usize,
    pub(super) branch_log_length: usize,
    pub(super) dense_link_log_length: usize,
    pub(super) count_log_length: usize,
    pub(super) red_count: usize,
}

/// A partly folded prefix tree. Symbols are numbered by their names' byte order.
#[derive(Clone)]
pub(crate) struct Hypothesis {
    pub(super) nodes: Vec<Node>,
    /// Empty when there are at most two symbols.
    pub(super) branches: Vec<Branch>,
    /// The blocks of dense rows.
    pub(super) dense_links: Vec<Id>,
    pub(super) uses_dense_rows: bool,
    /// The output on each edge. Empty except for a Mealy machine.
    pub(super) outputs: Vec<u32>,
    /// Empty when nothing is counted.
    pub(super) counts: Vec<NodeCounts>,
    /// One bit for each state.
    pub(super) red_bits: Vec<u64>,
    pub(super) red_states: Vec<Id>,
    pub(super) symbol_count: usize,
    pub(super) can_conflict: bool,
    /// The number of joins so far, including those that were rolled back.
    pub(super) work: u64,
    pub(super) undo_log: UndoLog,
    pub(super) fold_buffers: FoldBuffers,
    pub(super) binary_fold_buffers: BinaryFoldBuffers,
}

impl Hypothesis {
    /// The number of nodes in the prefix tree.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn get_symbol_count(&self) -> usize {
        self.symbol_count
    }

    /// Whether the tree has two different labels or outputs.
    pub(crate) fn can_conflict(&self) -> bool {
        self.can_conflict
    }

    /// The red states, in the order of their promotion.
    pub(crate) fn get_red_states(&self) -> &[Id] {
        &self.red_states
    }

    #[inline]
    pub(crate) fn is_red(&self, state: Id) -> bool {
        self.red_bits[state as usize / 64] >> (state % 64) & 1 != 0
    }

    #[inline]
    pub(crate) fn get_label(&self, state: Id) -> u32 {
        self.nodes[state as usize].label
    }

    #[inline]
    pub(crate) fn get_target(&self, edge: Id) -> Id {
        self.nodes[edge as usize].target
    }

    /// The output on a Mealy machine's edge.
    #[inline]
    pub(crate) fn get_output(&self, edge: Id) -> Option<u32> {
        self.outputs.get(edge as usize).copied()
    }

    #[inline]
    pub(crate) fn get_counts(&self, state: Id) -> Counts {
        self.counts
            .get(state as usize)
            .map_or_else(Counts::default, |node_counts| node_counts.state_counts)
    }

    /// Returns the number of times that the counted traces traverse `edge`.
    #[inline]
    pub(crate) fn get_edge_count(&self, edge: Id) -> u32 {
        self.counts
            .get(edge as usize)
            .map_or(0, |node_counts| node_counts.edge_count)
    }

    /// Whether joining `folded` into `kept` makes counted traces end in a red state where none did.
    #[inline]
    pub(crate) fn adds_termination_to_red(&self, kept: Id, folded: Id) -> bool {
        let has_trace_end = |state| self.get_counts(state).ends > 0;
        has_trace_end(folded) && !has_trace_end(kept) && self.is_red(kept)
    }

    /// Visits every blue state, in unspecified order.
    pub(crate) fn for_each_blue(&self, mut visit: impl FnMut(Id)) {
        for &red in &self.red_states {
            self.for_each_edge(red, |_, edge| {
                if !self.is_red(self.get_target(edge)) {
                    visit(edge);
                }
            });
        }
    }

    pub(crate) fn promote_state(&mut self, blue: Id) {
        self.red_bits[blue as usize / 64] |= 1 << (blue % 64);
        self.red_states.push(blue);
        self.add_dense_row(self.red_states.len() - 1);
    }

    /// Applies a decision that is known to be valid.
    pub(crate) fn apply_decision(&mut self, decision: Decision) {
        match decision {
            Decision::Promote { blue } => self.promote_state(blue),
            Decision::Merge { blue, red } => self.apply_merge(red, blue, &mut ()),
        }
    }

    #[inline]
    pub(crate) fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint {
            node_log_length: self.undo_log.nodes.len(),
            branch_log_length: self.undo_log.branches.len(),
            dense_link_log_length: self.undo_log.dense_links.len(),
            count_log_length: self.undo_log.counts.len(),
            red_count: self.red_states.len(),
        }
    }

    pub(crate) fn roll_back(&mut self, checkpoint: Checkpoint) {
        restore_entries(
            &mut self.nodes,
            &mut self.undo_log.nodes,
            checkpoint.node_log_length,
        );
        restore_entries(
            &mut self.branches,
            &mut self.undo_log.branches,
            checkpoint.branch_log_length,
        );
        restore_entries(
            &mut self.dense_links,
            &mut self.undo_log.dense_links,
            checkpoint.dense_link_log_length,
        );
        restore_entries(
            &mut self.counts,
            &mut self.undo_log.counts,
            checkpoint.count_log_length,
        );
        for red in self.red_states.drain(checkpoint.red_count..) {
            self.red_bits[red as usize / 64] &= !(1 << (red % 64));
        }
    }

    /// Clears the undo log, which invalidates every checkpoint.
    pub(crate) fn commit_changes(&mut self) {
        self.undo_log.nodes.clear();
        self.undo_log.branches.clear();
        self.undo_log.dense_links.clear();
        self.undo_log.counts.clear();
    }

    /// Resets to a copy of `other`, a hypothesis of the same tree, reusing allocations.
    pub(crate) fn reset_to(&mut self, other: &Self) {
        self.nodes.clone_from(&other.nodes);
        self.branches.clone_from(&other.branches);
        self.dense_links.clone_from(&other.dense_links);
        self.uses_dense_rows = other.uses_dense_rows;
        self.counts.clone_from(&other.counts);
        self.red_bits.clone_from(&other.red_bits);
        self.red_states.clone_from(&other.red_states);
        self.work += other.len() as u64 / NODES_COPIED_PER_JOIN;
        self.commit_changes();
    }

    #[inline]
    pub(super) fn edit_node(&mut self, id: Id) -> &mut Node {
        record_for_undo(&mut self.nodes, &mut self.undo_log.nodes, id)
    }

    #[inline]
    pub(super) fn edit_branch(&mut self, id: Id) -> &mut Branch {
        record_for_undo(&mut self.branches, &mut self.undo_log.branches, id)
    }

    #[inline]
    pub(super) fn edit_dense_link(&mut self, index: u32) -> &mut Id {
        record_for_undo(&mut self.dense_links, &mut self.undo_log.dense_links, index)
    }

    #[inline]
    pub(super) fn edit_counts(&mut self, id: Id) -> &mut NodeCounts {
        record_for_undo(&mut self.counts, &mut self.undo_log.counts, id)
    }
}

#[inline(always)]
fn record_for_undo<'a, T: Copy>(table: &'a mut [T], log: &mut Vec<(Id, T)>, id: Id) -> &'a mut T {
    let entry = &mut table[id as usize];
    log.push((id, *entry));
    entry
}

#[inline(always)]
fn restore_entries<T: Copy>(table: &mut [T], log: &mut Vec<(Id, T)>, length: usize) {
    for &(id, previous) in log[length..].iter().rev() {
        table[id as usize] = previous;
    }
    log.truncate(length);
}
