//! Decides the most frequently visited blue states first, by scores that are log odds of merging
//! against promotion.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::engine::{Decision, EdgeMove, FoldVisitor, Hypothesis, Id, Scorer, Worker};

/// The runner-up score, in nats, that a promotion's margin is measured against if no merge scores
/// higher.
const DEFAULT_RUNNER_UP_SCORE: f64 = -5.0;
/// The maximum number of red states that are candidates only because traces end in them. It
/// prevents a large machine from trying all pairs.
const MAX_TERMINATING_CANDIDATES: usize = 64;

/// Which red states are merge candidates for a blue state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CandidateFilter {
    /// Every red state.
    All,
    /// The red states that share an outgoing symbol of counted traces with the blue state, or in
    /// which traces also end. Under a walk likelihood any other merge has negative evidence, so
    /// this filter only saves time.
    SharedSymbol,
}

/// Selects decisions for the blue states that counted traces reach.
pub(crate) struct DecisionSelector<'s, S> {
    scorer: &'s S,
    candidate_filter: CandidateFilter,
    /// The number of most frequently visited blue states compared for each decision.
    blue_candidate_count: usize,
    /// Whether a blue state with two positive-scoring decisions is deferred in favour of less
    /// ambiguous states.
    pub(crate) defers_ambiguous: bool,
    fringe: Fringe,
    /// The scores computed since the last merge.
    cached_scores: Vec<DecisionScores>,
    candidates: Vec<Id>,
}

/// The best decision for a blue state, and the two highest scores.
#[derive(Clone, Copy)]
struct DecisionScores {
    blue: Id,
    /// How many of the red states have been tried.
    tried_red_count: usize,
    decision: Decision,
    best_score: f64,
    runner_up_score: f64,
}

impl DecisionScores {
    fn record_score(&mut self, decision: Decision, score: f64) {
        if score > self.best_score {
            (self.decision, self.best_score, self.runner_up_score) =
                (decision, score, self.best_score);
        } else {
            self.runner_up_score = self.runner_up_score.max(score);
        }
    }
}

impl<'s, S: Scorer> DecisionSelector<'s, S> {
    pub(crate) fn new(
        hypothesis: &Hypothesis,
        scorer: &'s S,
        candidate_filter: CandidateFilter,
        blue_candidate_count: usize,
    ) -> Self {
        let index_size = if candidate_filter == CandidateFilter::SharedSymbol {
            hypothesis.get_symbol_count() + 1
        } else {
            0
        };
        let mut fringe = Fringe {
            reds_by_symbol: vec![Vec::new(); index_size],
            ..Fringe::default()
        };
        hypothesis
            .get_red_states()
            .iter()
            .for_each(|&red| fringe.add_red(hypothesis, red));
        Self {
            scorer,
            candidate_filter,
            blue_candidate_count,
            defers_ambiguous: false,
            fringe,
            cached_scores: Vec::new(),
            candidates: Vec::new(),
        }
    }

    pub(crate) fn get_blue_count(&self) -> usize {
        self.fringe.blues.len()
    }

    /// Among the most frequently visited blue states, returns the best decision with the largest
    /// margin over its runner-up. `bias` is added to every score.
    pub(crate) fn select_decision(
        &mut self,
        worker: &mut Worker,
        bias: &mut impl FnMut(Decision) -> f64,
    ) -> Option<Decision> {
        let most_frequent: Vec<Id> = self
            .fringe
            .blues
            .iter()
            .take(self.blue_candidate_count)
            .map(|key| key.1)
            .collect();
        let mut best: Option<((bool, f64), Decision)> = None;
        for blue in most_frequent {
            let scores = self.score_decisions(worker, blue, bias);
            let is_deferred = self.defers_ambiguous && scores.runner_up_score > 0.0;
            let margin = (!is_deferred, scores.best_score - scores.runner_up_score);
            if best.is_none_or(|(best, _)| margin > best) {
                best = Some((margin, scores.decision));
            }
        }
        best.map(|(_, decision)| decision)
    }

    fn score_decisions(
        &mut self,
        Worker {
            hypothesis,
            prefilter,
        }: &mut Worker,
        blue: Id,
        bias: &mut impl FnMut(Decision) -> f64,
    ) -> DecisionScores {
        let cache_index = self
            .cached_scores
            .iter()
            .position(|scores| scores.blue == blue);
        let mut scores = cache_index
            .map(|index| self.cached_scores.swap_remove(index))
            .unwrap_or_else(|| {
                let decision = Decision::Promote { blue };
                DecisionScores {
                    blue,
                    tried_red_count: 0,
                    decision,
                    best_score: bias(decision),
                    runner_up_score: DEFAULT_RUNNER_UP_SCORE,
                }
            });
        let reds = &hypothesis.get_red_states()[scores.tried_red_count..];
        self.candidates.clear();
        match self.candidate_filter {
            CandidateFilter::All => prefilter.filter_candidates(hypothesis, blue, reds, |index| {
                self.candidates.push(reds[index])
            }),
            CandidateFilter::SharedSymbol if scores.tried_red_count > 0 => {
                self.candidates.extend(reds)
            }
            CandidateFilter::SharedSymbol => {
                self.fringe
                    .collect_candidates(hypothesis, blue, &mut self.candidates)
            }
        }
        self.candidates.sort_unstable();
        self.candidates.dedup();
        for &red in &self.candidates {
            if let Ok(score) = hypothesis.evaluate_merge(red, blue, self.scorer, &mut ()) {
                let decision = Decision::Merge { blue, red };
                scores.record_score(decision, score + bias(decision));
            }
        }
        scores.tried_red_count = hypothesis.get_red_states().len();
        self.cached_scores.push(scores);
        scores
    }

    pub(crate) fn apply_decision(&mut self, hypothesis: &mut Hypothesis, decision: Decision) {
        let blue = decision.get_blue_state();
        self.fringe
            .blues
            .remove(&compute_priority(hypothesis, blue));
        match decision {
            Decision::Promote { .. } => {
                self.cached_scores.retain(|scores| scores.blue != blue);
                hypothesis.promote_state(blue);
                self.fringe.add_red(hypothesis, blue);
            }
            Decision::Merge { red, .. } => {
                self.cached_scores.clear();
                hypothesis.apply_merge(red, blue, &mut self.fringe);
                hypothesis.commit_changes();
                let Fringe { blues, changed, .. } = &mut self.fringe;
                blues.extend(
                    changed
                        .drain(..)
                        .map(|blue| compute_priority(hypothesis, blue)),
                );
            }
        }
    }
}

fn compute_priority(hypothesis: &Hypothesis, blue: Id) -> (Reverse<u32>, Id) {
    (Reverse(hypothesis.get_edge_count(blue)), blue)
}

#[derive(Default)]
struct Fringe {
    blues: BTreeSet<(Reverse<u32>, Id)>,
    /// Blue states whose counts the current merge increases.
    changed: Vec<Id>,
    /// For each symbol, the red states that counted traces leave by it. The last entry lists those
    /// in which traces end. Empty for `CandidateFilter::All`.
    reds_by_symbol: Vec<Vec<Id>>,
}

impl Fringe {
    fn add_red(&mut self, hypothesis: &Hypothesis, red: Id) {
        hypothesis.for_each_edge(red, |_, edge| {
            if hypothesis.get_edge_count(edge) > 0
                && !hypothesis.is_red(hypothesis.get_target(edge))
            {
                self.blues.insert(compute_priority(hypothesis, edge));
            }
        });
        for_each_outgoing_symbol(hypothesis, red, |symbol_index| {
            self.index_red_state(symbol_index, red)
        });
    }

    fn index_red_state(&mut self, symbol_index: usize, red: Id) {
        let is_termination = symbol_index + 1 == self.reds_by_symbol.len();
        if let Some(candidates) = self.reds_by_symbol.get_mut(symbol_index)
            && !(is_termination && candidates.len() == MAX_TERMINATING_CANDIDATES)
        {
            candidates.push(red);
        }
    }

    fn collect_candidates(&self, hypothesis: &Hypothesis, blue: Id, candidates: &mut Vec<Id>) {
        for_each_outgoing_symbol(hypothesis, blue, |symbol_index| {
            candidates.extend(&self.reds_by_symbol[symbol_index])
        });
    }
}

/// Visits the symbols by which counted traces leave `state`, and the symbol count if traces end
/// there.
fn for_each_outgoing_symbol(hypothesis: &Hypothesis, state: Id, mut visit: impl FnMut(usize)) {
    hypothesis.for_each_edge(state, |symbol, edge| {
        if hypothesis.get_edge_count(edge) > 0 {
            visit(symbol as usize);
        }
    });
    if hypothesis.get_counts(state).ends > 0 {
        visit(hypothesis.get_symbol_count());
    }
}

impl FoldVisitor for Fringe {
    fn visit_join(&mut self, hypothesis: &Hypothesis, kept: Id, folded: Id) {
        if hypothesis.adds_termination_to_red(kept, folded) {
            self.index_red_state(hypothesis.get_symbol_count(), kept);
        }
    }

    fn visit_edge_move(
        &mut self,
        hypothesis: &Hypothesis,
        EdgeMove {
            kept,
            symbol,
            edge,
            existing_edge,
        }: EdgeMove,
    ) {
        if hypothesis.get_edge_count(edge) == 0 || !hypothesis.is_red(kept) {
            return;
        }
        if existing_edge.is_none_or(|existing_edge| hypothesis.get_edge_count(existing_edge) == 0) {
            self.index_red_state(symbol as usize, kept);
        }
        let blue = existing_edge.unwrap_or(edge);
        if !hypothesis.is_red(hypothesis.get_target(blue)) {
            self.blues.remove(&compute_priority(hypothesis, blue));
            self.changed.push(blue);
        }
    }
}
