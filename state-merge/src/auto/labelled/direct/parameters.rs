//! The tuned constants of the direct search. Description lengths are in nats.

use std::ops::Range;

/// The probability that a proposal applies one more move. Compound moves cross ridges of the cost,
/// but are seldom accepted.
pub(super) const EXTRA_MOVE_PROBABILITY: f64 = 0.2;
/// The probability that a move first gives a random symbol its own class. It trades refining the
/// classes for refining the transitions.
pub(super) const NEW_CLASS_PROBABILITY: f64 = 0.25;

/// The Beta prior's pseudocount for the labels that end in a state. A small value favours states
/// with one label.
pub(super) const LABEL_PSEUDOCOUNT: f64 = 0.25;
/// The Beta prior's pseudocount for the self-loops of a class. A small value favours classes that
/// loop in every state or in none.
pub(super) const SELF_LOOP_PSEUDOCOUNT: f64 = 0.5;

/// The number of proposals in a chain. It trades restarts for depth.
pub(super) const STEPS_PER_CHAIN: usize = 4_000;
/// The range of the initial weight of the model's cost. Lower weights explore larger machines.
pub(super) const INITIAL_MODEL_WEIGHTS: Range<f64> = 0.3..1.0;
/// The range of initial temperatures, in nats. Higher values trade convergence for exploration.
pub(super) const INITIAL_TEMPERATURES: Range<f64> = 1.0..3.0;
/// The temperature at the end of a chain, in nats.
pub(super) const FINAL_TEMPERATURE: f64 = 0.5;

/// The number of chains in a round. It is fixed so that the result does not depend on the number
/// of threads.
pub(super) const CHAINS_PER_ROUND: usize = 4;
/// The probability that a chain of the first stage starts from the one-state machine, rather than
/// from the population. It trades depth for diversity.
pub(super) const RESTART_PROBABILITY: f64 = 0.5;
/// The number of machines from which chains may continue. It trades depth for diversity.
pub(super) const POPULATION_SIZE: usize = 6;
/// Two machines whose costs differ by less than this, in nats, count as one in the population.
pub(super) const MIN_COST_SEPARATION: f64 = 3.0;
/// A stage ends after this many rounds without improvement, once its best machine has no errors.
/// It trades time on easy samples for smaller machines.
pub(super) const MAX_STALLED_ROUNDS: usize = 8;

/// The number of words in the first stage. Fewer words make a step cheaper and the cost noisier.
pub(super) const FIRST_STAGE_WORD_COUNT: usize = 1_024;
/// The factor by which each stage has more words than the one before.
pub(super) const STAGE_GROWTH_FACTOR: usize = 3;
/// The budget of a stage, in rounds times the columns of one evaluation: about a second on one
/// core. It trades time for accuracy.
pub(super) const STAGE_WORK: f64 = 40_000.0;
/// The work of proposing and pricing a machine, in columns.
pub(super) const STEP_OVERHEAD_COLUMNS: usize = 100;
