//! Repeats a trial merge to describe its outcome.

use automata_core::steps::{MergeOutcome, MergeTrial};
use automata_core::{Kind, NodeId, PrefixTree, Symbol, text};
use hashbrown::HashMap;

use super::graph::build_state_ref;
use crate::engine::{
    ACCEPTING, EdgeMove, FoldVisitor, Hypothesis, Id, MergeError, NON_FINAL, NullScorer, REJECTING,
    Scorer,
};

const MAX_JOINS: usize = 200;

/// Records the joins of a fold and its path through the blue subtree.
#[derive(Default)]
struct FoldRecorder {
    joins: Vec<(NodeId, NodeId)>,
    parents: HashMap<Id, Id>,
    /// The folded state of the latest join.
    folded: Id,
    /// The labels at that join, which the fold itself may have assigned.
    labels: (u32, u32),
}

impl FoldVisitor for FoldRecorder {
    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        self.joins.push((NodeId(kept), NodeId(folded)));
        self.folded = folded;
        self.labels = (hypothesis.get_label(kept), hypothesis.get_label(folded));
    }

    fn visit_edge_move(&mut self, _: &Hypothesis, edge_move: EdgeMove) {
        self.parents.insert(edge_move.edge, self.folded);
    }
}

impl FoldRecorder {
    /// The events from the blue state down to `node`.
    fn build_suffix(&self, tree: &PrefixTree, mut node: Id) -> Vec<String> {
        let mut word = Vec::new();
        while let Some(&parent) = self.parents.get(&node) {
            word.push(tree.get_input(NodeId(node)));
            node = parent;
        }
        word.reverse();
        tree.get_inputs().spell(&word)
    }
}

pub(super) fn describe_trial<S: Scorer>(
    tree: &PrefixTree,
    hypothesis: &mut Hypothesis,
    scorer: &S,
    (blue, red): (Id, Id),
    include_score: bool,
) -> MergeTrial {
    let mut recorder = FoldRecorder::default();
    let format_output = |output| {
        format!(
            "gives {}",
            text::quote_name(tree.get_outputs().get_name(Symbol(output)))
        )
    };
    let format_label = |label| match (tree.get_kind(), label) {
        (Kind::Dfa, NON_FINAL) => "only passes through".to_owned(),
        (Kind::Dfa, ACCEPTING) => "accepts".to_owned(),
        (Kind::Dfa, _) => "rejects".to_owned(),
        _ => format_output(label - REJECTING),
    };
    let outcome = match hypothesis.evaluate_merge(red, blue, scorer, &mut recorder) {
        Ok(score) => MergeOutcome::Valid(include_score.then_some(score)),
        Err(MergeError::LabelConflict { folded }) => MergeOutcome::Conflict {
            suffix: recorder.build_suffix(tree, folded),
            red: format_label(recorder.labels.0),
            blue: format_label(recorder.labels.1),
        },
        Err(MergeError::OutputConflict { kept, folded }) => MergeOutcome::Conflict {
            suffix: recorder.build_suffix(tree, folded),
            red: format_output(hypothesis.get_output(kept).unwrap_or_default()),
            blue: format_output(hypothesis.get_output(folded).unwrap_or_default()),
        },
        Err(MergeError::RejectedByScorer { folded }) => MergeOutcome::StatisticallyDifferent {
            suffix: recorder.build_suffix(tree, folded),
        },
    };
    MergeTrial {
        blue: build_state_ref(tree, blue),
        red: build_state_ref(tree, red),
        outcome,
    }
}

/// Returns the first `MAX_JOINS` joins of a valid merge, and the total number of joins.
pub(super) fn collect_joins(
    hypothesis: &mut Hypothesis,
    blue: Id,
    red: Id,
) -> (Vec<(NodeId, NodeId)>, usize) {
    let mut recorder = FoldRecorder::default();
    let count = hypothesis
        .evaluate_merge(red, blue, &NullScorer, &mut recorder)
        .map_or(0, |_| recorder.joins.len());
    recorder.joins.truncate(MAX_JOINS);
    (recorder.joins, count)
}
