//! The [`Scorer`] trait, through which a fold collects evidence.

use super::counts::{Counting, Counts};
use super::hypothesis::{Hypothesis, Id};

/// Scores merges. The engine performs folds and rollbacks, and rejects joins of different labels or
/// outputs; a scorer only returns the evidence of each join of two states.
///
/// ```
/// use automata_core::{Label, Sample};
/// use state_merge::{Join, Scorer, Strategy, learn_with};
///
/// /// Weights a join of accepting states twice as much as a join of rejecting states.
/// struct AcceptWeightedScorer;
///
/// impl Scorer for AcceptWeightedScorer {
///     fn evidence(&self, join: &Join<'_>) -> f64 {
///         join.label.map_or(0.0, |accepting| 1.0 + f64::from(accepting))
///     }
/// }
///
/// let mut sample = Sample::new();
/// for ticks in 0..8 {
///     sample.add_word(vec!["tick"; ticks], Label::from(ticks % 3 == 0));
/// }
/// let machine = learn_with(&sample, &AcceptWeightedScorer, Strategy::BestOfAll, &mut ())?;
/// assert_eq!(machine.state_count(), 3);
/// # Ok::<(), state_merge::Error>(())
/// ```
pub trait Scorer: Sync {
    /// Which traces the engine counts for this scorer. Counting makes every fold slower.
    const COUNTING: Counting = Counting::Nothing;

    /// What one join adds to a merge's evidence.
    fn evidence(&self, join: &Join<'_>) -> f64;

    /// Whether two states may be joined. Called only if `COUNTING` is not `Nothing`.
    fn allows_join(&self, _kept: State<'_>, _folded: State<'_>) -> bool {
        true
    }

    /// Returns an upper bound on `kept`'s visits in any join that [`Self::allows_join`] allows, given
    /// that `folded` has `visits` visits, of which `event_count` have an event or termination that
    /// `kept` lacks. It is used to skip trials.
    fn compute_max_visits_without_event(&self, _event_count: u32, _visits: u32) -> Option<u32> {
        None
    }

    /// The score of a merge, from its evidence and the number of its joins.
    fn compute_score(&self, evidence: f64, _join_count: usize) -> f64 {
        evidence
    }

    /// Returns the threshold below which a merge's accumulated evidence rejects it immediately.
    fn get_min_evidence(&self) -> f64 {
        f64::NEG_INFINITY
    }

    /// Returns an upper bound on the score of any merge of a blue subtree of this size. It is used
    /// to skip trials.
    fn compute_max_score(&self, _tree: TreeSize) -> f64 {
        f64::INFINITY
    }
}

/// Whether `scorer` may reject a merge that has no label or output conflict.
pub(crate) fn can_reject_merges<S: Scorer>(scorer: &S) -> bool {
    S::COUNTING != Counting::Nothing || scorer.get_min_evidence() > f64::NEG_INFINITY
}

/// A pair of states that a fold merges.
#[derive(Clone, Copy, Debug)]
pub struct Join<'a> {
    /// The label that both states have: 0 or 1 for rejecting or accepting, or a Moore output's
    /// index.
    pub label: Option<u32>,
    /// How many Mealy transitions the two share.
    pub shared_output_count: u32,
    /// The counts of the state that remains, before the join.
    pub kept: Counts,
    /// The counts of the state that is folded into it.
    pub folded: Counts,
    /// For each event that counted traces use from both states, its count in each.
    pub shared_event_counts: &'a [(u32, u32)],
}

impl Join<'_> {
    /// Creates a join that has no counts and no shared outputs.
    #[inline(always)]
    pub(crate) fn with_label(label: Option<u32>) -> Self {
        Self {
            label,
            shared_output_count: 0,
            kept: Counts::default(),
            folded: Counts::default(),
            shared_event_counts: &[],
        }
    }
}

/// The size of a blue state's subtree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TreeSize {
    /// The number of states, including the blue state.
    pub state_count: u32,
    /// The number of labels and outputs.
    pub label_count: u32,
}

/// A view of a state during a fold. Events are identified by their index in the byte order of their
/// names.
#[derive(Clone, Copy)]
pub struct State<'a> {
    hypothesis: &'a Hypothesis,
    id: Id,
}

impl<'a> State<'a> {
    pub(crate) fn new(hypothesis: &'a Hypothesis, id: Id) -> Self {
        Self { hypothesis, id }
    }

    /// The counted traces at this state.
    pub fn get_counts(self) -> Counts {
        self.hypothesis.get_counts(self.id)
    }

    /// Returns the number of times that counted traces leave this state by `event`.
    pub fn get_event_count(self, event: u32) -> u32 {
        self.hypothesis
            .find_edge(self.id, event)
            .map_or(0, |edge| self.hypothesis.get_edge_count(edge))
    }

    /// Visits each outgoing event of this state, with its count.
    pub fn for_each_event(self, mut visit: impl FnMut(u32, u32)) {
        self.hypothesis.for_each_edge(self.id, |event, edge| {
            visit(event, self.hypothesis.get_edge_count(edge))
        });
    }

    pub(crate) fn get_label(self) -> u32 {
        self.hypothesis.get_label(self.id)
    }
}
