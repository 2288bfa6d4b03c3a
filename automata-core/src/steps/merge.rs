//! The steps of building a prefix tree and merging its states.

use super::word::Word;
use crate::{Label, NodeId};

/// The role of a state in blue-fringe merging.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// It will be a state of the result.
    Red,
    /// It is a child of a red state, and is yet to be merged or promoted.
    Blue,
    /// It is a descendant of a blue state.
    White,
}

/// A reference to a state by its prefix-tree node, which is stable across steps.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateRef {
    /// The node.
    pub id: NodeId,
    /// Its access sequence in the prefix tree.
    pub word: Word,
}

/// A state of the machine under construction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its node in the prefix tree.
    pub id: NodeId,
    /// Its access sequence in the prefix tree.
    pub word: Word,
    /// Its colour in this round.
    pub colour: Colour,
    /// Its label (`1` or `0`) or Moore output, where it has one.
    pub output: Option<String>,
}

/// A transition of the machine under construction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The source state.
    pub from: NodeId,
    /// The input event.
    pub input: String,
    /// Its output, in a Mealy machine.
    pub output: Option<String>,
    /// The target state.
    pub to: NodeId,
}

/// The machine under construction. A large one is truncated in breadth-first order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    /// The states, the shallowest first.
    pub nodes: Vec<Node>,
    /// The transitions between those states.
    pub edges: Vec<Edge>,
    /// The number of omitted states.
    pub omitted_nodes: usize,
}

/// The result of a trial merge.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeOutcome {
    /// It is valid, with this score if the method has scores.
    Valid(Option<f64>),
    /// Its fold would join states, or transitions, that disagree.
    Conflict {
        /// The events that lead from the two states to the conflict.
        suffix: Word,
        /// The red side's behaviour after `suffix`, such as `accepts` or ``gives `ok` ``.
        red: String,
        /// The blue side's behaviour after `suffix`.
        blue: String,
    },
    /// The method's statistical test rejects the merge, because the suffix distributions differ.
    StatisticallyDifferent {
        /// The events that lead from the two states to where the test failed.
        suffix: Word,
    },
    /// The two states have different k-tails.
    DifferentTails,
}

/// A merge that was evaluated.
#[derive(Clone, Debug, PartialEq)]
pub struct MergeTrial {
    /// The blue state, which the merge would remove.
    pub blue: StateRef,
    /// The red state, which the merge would keep.
    pub red: StateRef,
    /// The result of the trial.
    pub outcome: MergeOutcome,
}

/// One sequence of events in a k-tail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TailEntry {
    /// The events; possibly empty.
    pub word: Word,
    /// The label (`1` or `0`) of a trace that ends after them, or the last output.
    pub output: Option<String>,
}

/// A state's k-tail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tail {
    /// The state.
    pub state: NodeId,
    /// The sequences that have an output or end in a leaf, the shortest first.
    pub entries: Vec<TailEntry>,
    /// Whether entries were omitted.
    pub is_truncated: bool,
}

/// How a method selects merges and promotions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// EDSM: promote a state that has no valid merge, or else perform the highest-scoring merge.
    BestOfAll,
    /// RPNI and Alergia: merge the shallowest blue state into the first compatible red state.
    FirstValid,
    /// k-tails: like `FirstValid`, among the red states with the same k-tail.
    SameTail,
    /// Perform the best merge of a frequently visited blue state if its score is above 0.
    MostLikely,
    /// The decisions that lead to the best machine that a search found.
    Searched,
}

/// The action of a round.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// A blue state is promoted to red.
    Promote(StateRef),
    /// A blue state is merged into a red one.
    Merge {
        /// The state that is removed.
        blue: StateRef,
        /// The state that is kept.
        red: StateRef,
        /// The score, if the method has scores.
        score: Option<f64>,
        /// The first joins of the fold, as the state kept and the state absorbed.
        fold: Vec<(NodeId, NodeId)>,
        /// The total number of joins in the fold.
        join_count: usize,
    },
}

/// One round of blue-fringe merging.
#[derive(Clone, Debug, PartialEq)]
pub struct Round {
    /// The 1-based round number.
    pub number: usize,
    /// The policy that selects the decision.
    pub policy: Policy,
    /// The machine as the round begins.
    pub graph: Graph,
    /// The merges considered, by blue and then red state.
    pub trials: Vec<MergeTrial>,
    /// The number of evaluated merges omitted from `trials`.
    pub omitted_trials: usize,
    /// For k-tails, the blue state's tail and then that of each red state in `trials`.
    pub tails: Vec<Tail>,
    /// The action taken.
    pub decision: Decision,
}

/// One step of learning from traces.
#[derive(Clone, Debug, PartialEq)]
pub enum MergeStep {
    /// A trace was inserted into the prefix tree. Only the first traces of a large sample are
    /// reported.
    TraceAdded {
        /// Its events.
        trace: Word,
        /// Its outputs, if it is a Mealy or Moore trace.
        outputs: Word,
        /// Its label.
        label: Label,
        /// The nodes along it, from the root.
        path: Vec<NodeId>,
        /// How many nodes at the end of `path` are new.
        new_node_count: usize,
    },
    /// The prefix tree is complete.
    TreeBuilt {
        /// The tree, all white.
        graph: Graph,
        /// The number of distinct traces in the tree.
        trace_count: usize,
    },
    /// A blue state was promoted or merged.
    Round(Round),
    /// A search evaluated a candidate machine. Its states are renumbered.
    Candidate {
        /// The machine.
        graph: Graph,
        /// A description of the candidate's origin and score.
        description: String,
    },
    /// Merging has finished.
    Finished {
        /// The result, before any minimisation.
        graph: Graph,
    },
}
