//! The tuned constants of the `auto` method for traces with labels or outputs.
//!
//! Work is counted in joins of two states, and description lengths in nats. The model cost ratio is
//! defined by `ModelSearch::compute_model_cost_ratio`.

use std::ops::Range;

// Annealing

/// The number of blue states compared for each decision. It trades time for decision quality.
pub(super) const ANNEALING_BLUE_CANDIDATE_COUNT: usize = 4;
/// The range, in nats, of the random bias that each step adds to promotions. Higher values favour
/// new states.
pub(super) const PROMOTION_BIAS: Range<f64> = -6.0..2.0;
/// The probability that a step revises an early decision, if the machine is partially correct.
pub(super) const EARLY_REVISION_PROBABILITY: f64 = 0.5;
/// A step is aborted after this many joins, which indicate that it is adding states without
/// converging.
pub(super) const MAX_STEP_WORK: u64 = 10_000_000;

// Beam

/// The number of entries per job. Adjacent entries share most decisions, so larger jobs trade load
/// balance for fewer rollbacks.
pub(super) const ENTRIES_PER_JOB: usize = 16;
/// An entry whose score is this many nats below the best is pruned, even if the beam is not full.
/// It trades completeness for speed.
pub(super) const PRUNING_MARGIN_NATS: f32 = 25.0;
/// The number of blue states whose scan counts as one work unit (one join).
pub(super) const BLUES_PER_JOIN: u64 = 4;

// Budget

/// The default budget for a large or hard sample, in joins: a few seconds on one core. It trades
/// time for accuracy.
pub(super) const MAX_WORK: u64 = 100_000_000;
/// A beam search is aborted once the total work exceeds the budget by this many joins.
pub(super) const MAX_BUDGET_OVERRUN: u64 = MAX_WORK / 2;
/// The budget, in joins, if every trace has an event of its own. No search can then improve the
/// verdicts on unseen traces, but this much work finds a small machine for a small sample.
pub(super) const MIN_DISCOUNTED_WORK: u64 = 3_000_000;
/// Below this many prefix-tree nodes there are few plausible machines, and the budget shrinks with
/// the cube of the node count.
pub(super) const FULL_BUDGET_MIN_NODES: f64 = 1_300.0;
/// The number of chains when no time limit is given. It is fixed so that the result does not
/// depend on the number of threads.
pub(super) const DEFAULT_CHAIN_COUNT: usize = 2;

// EDSM start

/// EDSM is aborted above this many states, since its time grows with their square.
pub(super) const MAX_EDSM_STATES: usize = 2_048;
/// The search ends after EDSM if the size-based accuracy estimate is at least this value, since each
/// further step on a large machine is slow.
pub(super) const SOLVED_EDSM_ACCURACY: f64 = 0.99;

// Estimate

/// The estimated accuracy below which a machine is reported as unreliable.
pub(super) const MIN_RELIABLE_ACCURACY: f64 = 0.88;
/// Cross-validation is skipped if the size-based accuracy estimate is at least this value, which
/// saves time.
pub(super) const SKIP_VALIDATION_ACCURACY: f64 = 0.95;
/// The number of cross-validation folds. More folds trade time for a less pessimistic estimate.
pub(super) const FOLD_COUNT: usize = 8;
/// Cross-validation stops once this many traces of each label have been held out. It trades
/// precision for time.
pub(super) const MIN_HELD_OUT_PER_LABEL: f64 = 150.0;
/// The local-search work that each fold may spend on its greedy machine, in joins.
pub(super) const WORK_PER_FOLD: u64 = 2_000_000;

// Top level

/// The initial assumed fraction of incorrect labels.
pub(super) const INITIAL_NOISE_RATE: f64 = 0.05;
/// The range to which a revised fraction of incorrect labels is clamped.
pub(super) const NOISE_RATE_BOUNDS: (f64, f64) = (0.002, 0.35);
/// The maximum number of restarts with a revised noise rate. It trades time for a better rate.
pub(super) const MAX_NOISE_RATE_REVISIONS: usize = 2;
/// The search is skipped if the greedy machine has at least this many observed outputs per
/// transition, which indicates an easy instance.
pub(super) const SKIP_SEARCH_OUTPUTS_PER_TRANSITION: usize = 100;

// Model search

/// The number of blue states compared for each greedy decision. It trades time for decision
/// quality.
pub(super) const GREEDY_BLUE_CANDIDATE_COUNT: usize = 8;
/// The same number for traces with outputs. That pass is expensive on a large machine, so it is
/// aborted above this many states.
pub(super) const TRANSDUCER_BLUE_CANDIDATE_COUNT: usize = 128;
/// The work at which that pass is aborted: a fixed number of joins, plus a number per node.
pub(super) const TRANSDUCER_WORK_LIMIT: (u64, u64) = (5_000_000, 20);
/// The number of temperature levels. After each, all chains continue from the best candidate.
pub(super) const EPOCH_COUNT: u64 = 4;
/// The initial annealing temperature, in nats. A higher value trades convergence for exploration.
pub(super) const INITIAL_TEMPERATURE: f64 = 3.0;
/// Annealing stops after this many steps per transition without an improvement of
/// `MIN_IMPROVEMENT_NATS`. It trades time for quality.
pub(super) const MAX_STALLED_STEPS_PER_TRANSITION: u64 = 2;
/// The smallest decrease in description length that counts as progress, in nats.
pub(super) const MIN_IMPROVEMENT_NATS: f64 = 2.0;
/// At or below this model cost ratio, a machine is correct except for local errors.
pub(super) const CONVERGED_MAX_COST_RATIO: f64 = 0.5;
/// The ratio of the target's description length to the labels' information at which greedy learning
/// fails and search may still succeed.
pub(super) const HARD_INSTANCE_COST_RATIO: f64 = 0.33;
/// The fraction of the expected state count at which a beam that is still adding states is stopped
/// as divergent.
pub(super) const BEAM_STOP_STATE_FRACTION: f64 = 0.85;
/// The factor by which a beam may exceed the size of the greedy machine, which is approximately
/// correct under a walk model.
pub(super) const WALK_MODEL_SIZE_FACTOR: f64 = 1.5;
/// The work of one annealing step in addition to its folds, in joins.
pub(super) const STEP_OVERHEAD_WORK: u64 = 300;

// Null model

/// Random walks have roughly geometric lengths. If coding the lengths directly saves this many nats
/// per trace, net of the gain from event order, the traces were not generated as walks.
pub(super) const MAX_LENGTH_GAIN_NATS_PER_TRACE: f64 = 1.0;

// Portfolio

/// At or below this model cost ratio, the evidence is
/// strong enough to skip beam search: one round of local search suffices.
pub(super) const SKIP_RESTART_MAX_COST_RATIO: f64 = 0.08;
/// At or below this model cost ratio, a short local search finds the remaining errors.
pub(super) const SHORT_SEARCH_MAX_COST_RATIO: f64 = 0.2;
/// The smallest significant gain, in nats. A smaller gain can occur by chance.
pub(super) const MIN_SIGNIFICANT_GAIN_NATS: f64 = 20.0;
/// The budget multiplier if only labels are modelled. They are cheap to score and benefit from a
/// wide beam.
pub(super) const LABELS_ONLY_BUDGET_FACTOR: u64 = 4;
/// The number of beam entries in the first round. It trades time on easy samples for accuracy.
pub(super) const INITIAL_BEAM_WIDTH: usize = 8;
/// The factor by which the beam widens each round. A higher value repeats less work, but overshoots
/// the necessary width by more.
pub(super) const BEAM_GROWTH_FACTOR: usize = 4;
/// The maximum product of a beam's width and its number of levels, which bounds its memory.
pub(super) const MAX_BEAM_STEPS: usize = 1 << 26;
/// The number of levels added to the transition count when `MAX_BEAM_STEPS` is applied.
pub(super) const MIN_BEAM_LEVELS: usize = 256;
/// The search stops after this many consecutive rounds without improvement, even if time remains.
pub(super) const MAX_STALLED_ROUNDS: usize = 12;
/// The minimum local-search work of any round, in joins. It trades time for accuracy.
pub(super) const MIN_LOCAL_SEARCH_WORK: u64 = 300_000;
/// The minimum local-search work of a round that may be the last, in joins.
pub(super) const FINAL_LOCAL_SEARCH_WORK: u64 = 3_000_000;
/// The minimum local-search work, in joins, of a round that may be the last, under a time limit.
pub(super) const TIMED_LOCAL_SEARCH_WORK: u64 = 30_000_000;
/// A search is dropped if its gain is below the best by this many nats plus this fraction of the
/// best gain. It trades diversity for time.
pub(super) const ELIMINATION_MARGIN: (f64, f64) = (150.0, 0.15);

// Prior

/// The standard deviation of the logarithm of the target's size.
pub(super) const LOG_SIZE_STD_DEV: f64 = 0.2;
