//! Reports a learner's steps to an observer. Unless the observer requests steps, only progress
//! reporting and the cancellation check run.

mod graph;
mod introduction;
mod trial;

use automata_core::steps::{self, MergeOutcome, MergeStep, MergeTrial, Policy, Round};
use automata_core::{NodeId, Observer, Progress, Step};
use hashbrown::HashSet;

use crate::engine::{Decision, Hypothesis, Id, Scorer};
use crate::error::Error;
use crate::tails::TailPartition;
use crate::training_set::TrainingSet;

const MAX_TRACES: usize = 100;
const MAX_TRIALS: usize = 1_000;
/// The number of rounds between progress reports. A round can take nanoseconds, so reporting each
/// one would be too expensive.
const ROUNDS_PER_REPORT: usize = 16;

/// Builds `Step` events and sends them to an observer.
pub(crate) struct StepEmitter<'a> {
    training_set: &'a TrainingSet<'a>,
    pub(crate) observer: &'a mut dyn Observer,
    emitted_round_count: usize,
    completed_round_count: usize,
}

impl<'a> StepEmitter<'a> {
    pub(crate) fn new(training_set: &'a TrainingSet<'a>, observer: &'a mut dyn Observer) -> Self {
        Self {
            training_set,
            observer,
            emitted_round_count: 0,
            completed_round_count: 0,
        }
    }

    pub(crate) fn are_steps_enabled(&self) -> bool {
        self.observer.is_step_reporting_enabled()
    }

    pub(crate) fn check_cancelled(&self) -> Result<(), Error> {
        if self.observer.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            Ok(())
        }
    }

    /// Ends a round: reports progress periodically and checks for cancellation.
    pub(crate) fn report_progress(
        &mut self,
        hypothesis: &Hypothesis,
        blue_count: usize,
    ) -> Result<(), Error> {
        if self.completed_round_count.is_multiple_of(ROUNDS_PER_REPORT) {
            self.observer.on_progress(Progress::Merging {
                red_count: hypothesis.get_red_states().len(),
                blue_count,
            });
        }
        self.completed_round_count += 1;
        self.check_cancelled()
    }

    fn emit_step(&mut self, step: MergeStep) {
        self.observer.on_step(&Step::Merge(step));
    }

    /// Emits the construction of the prefix tree from the traces.
    pub(crate) fn emit_prefix_tree(&mut self) {
        let TrainingSet {
            names,
            tree,
            traces,
        } = self.training_set;
        let mut seen: HashSet<NodeId> = HashSet::from([NodeId::ROOT]);
        for (trace, end) in self.training_set.iter_trace_ends().take(MAX_TRACES) {
            if !self.are_steps_enabled() {
                return;
            }
            let get_parent = |&node: &NodeId| (node != NodeId::ROOT).then(|| tree.get_parent(node));
            let mut path: Vec<NodeId> = std::iter::successors(Some(end), get_parent).collect();
            path.reverse();
            self.emit_step(MergeStep::TraceAdded {
                trace: names.events.spell(trace.events),
                outputs: names.outputs.spell(trace.outputs),
                label: trace.label,
                new_node_count: path.iter().filter(|&&node| seen.insert(node)).count(),
                path,
            });
        }
        if self.are_steps_enabled() {
            self.emit_step(MergeStep::TreeBuilt {
                graph: graph::build_tree_graph(tree),
                trace_count: traces.len(),
            });
        }
    }

    pub(crate) fn emit_result(&mut self, hypothesis: &Hypothesis) {
        if self.are_steps_enabled() {
            let graph = graph::build_result_graph(&self.training_set.tree, hypothesis);
            self.emit_step(MergeStep::Finished { graph });
        }
    }

    /// Emits a round that scores every red-blue pair.
    pub(crate) fn emit_full_fringe_round<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        decision: Decision,
    ) {
        if !self.are_steps_enabled() {
            return;
        }
        let mut blues = Vec::new();
        hypothesis.for_each_blue(|blue| blues.push(blue));
        // If the table is truncated, it must still include the decided state.
        let is_within_limit = blues.len() * hypothesis.get_red_states().len() <= MAX_TRIALS;
        blues.sort_unstable_by_key(|&blue| {
            (!is_within_limit && blue != decision.get_blue_state(), blue)
        });
        let reds = collect_sorted_reds(hypothesis);
        let round = self.build_round(
            hypothesis,
            scorer,
            Policy::BestOfAll,
            (&blues, &reds),
            decision,
        );
        self.emit_step(MergeStep::Round(round));
    }

    /// Emits a round that tries red states in order until a merge is valid.
    pub(crate) fn emit_first_fit_round<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        tails: Option<&TailPartition>,
        decision: Decision,
    ) {
        let blue = decision.get_blue_state();
        let mut reds = collect_sorted_reds(hypothesis);
        if let Decision::Merge { red, .. } = decision {
            reds.retain(|&other| other <= red);
        }
        let policy = if tails.is_some() {
            Policy::SameTail
        } else {
            Policy::FirstValid
        };
        let mut round = self.build_round(hypothesis, scorer, policy, (&[blue], &reds), decision);
        if let Some(TailPartition { k, classes }) = tails {
            let tail = |node| graph::build_tail(&self.training_set.tree, node, *k);
            round.tails.push(tail(NodeId(blue)));
            for trial in &mut round.trials {
                round.tails.push(tail(trial.red.id));
                if classes[trial.red.id.as_index()] != classes[blue as usize] {
                    trial.outcome = MergeOutcome::DifferentTails;
                }
            }
        }
        self.emit_step(MergeStep::Round(round));
    }

    /// Emits a round that scores one blue state against every red state.
    pub(crate) fn emit_scored_round<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        policy: Policy,
        decision: Decision,
    ) {
        if self.are_steps_enabled() {
            let reds = collect_sorted_reds(hypothesis);
            let round = self.build_round(
                hypothesis,
                scorer,
                policy,
                (&[decision.get_blue_state()], &reds),
                decision,
            );
            self.emit_step(MergeStep::Round(round));
        }
    }

    fn build_round<S: Scorer>(
        &mut self,
        hypothesis: &mut Hypothesis,
        scorer: &S,
        policy: Policy,
        (blues, reds): (&[Id], &[Id]),
        decision: Decision,
    ) -> Round {
        let tree = &self.training_set.tree;
        let include_score = !matches!(policy, Policy::FirstValid | Policy::SameTail);
        let mut trial =
            |blue, red| trial::describe_trial(tree, hypothesis, scorer, (blue, red), include_score);
        let pairs = blues
            .iter()
            .flat_map(|&blue| reds.iter().map(move |&red| (blue, red)));
        let trials: Vec<MergeTrial> = pairs
            .take(MAX_TRIALS)
            .map(|(blue, red)| trial(blue, red))
            .collect();
        let decision = match decision {
            Decision::Promote { blue } => {
                steps::Decision::Promote(graph::build_state_ref(tree, blue))
            }
            Decision::Merge { blue, red } => {
                let MergeTrial { blue, red, outcome } = trial(blue, red);
                let score = if let MergeOutcome::Valid(score) = outcome {
                    score
                } else {
                    None
                };
                let (fold, joins) = trial::collect_joins(hypothesis, blue.id.0, red.id.0);
                steps::Decision::Merge {
                    blue,
                    red,
                    score,
                    fold,
                    join_count: joins,
                }
            }
        };
        self.emitted_round_count += 1;
        Round {
            number: self.emitted_round_count,
            policy,
            graph: graph::build_hypothesis_graph(tree, hypothesis),
            omitted_trials: blues.len() * reds.len() - trials.len(),
            trials,
            tails: Vec::new(),
            decision,
        }
    }
}

fn collect_sorted_reds(hypothesis: &Hypothesis) -> Vec<Id> {
    let mut reds = hypothesis.get_red_states().to_vec();
    reds.sort_unstable();
    reds
}
