//! The tuned constants of the `auto` method for positive-only samples.

// Coarsen

/// For each coarsening level, the multiplier of all penalties and that of the false-alarm penalty.
/// Each level continues from the previous one, so that the best-supported merges come first.
pub(super) const COARSENING_LEVELS: [(f64, f64); 8] = [
    (0.0625, 0.25),
    (0.25, 0.25),
    (1.0, 0.25),
    (1.0, 0.5),
    (1.0, 1.0),
    (1.0, 2.0),
    (1.0, 4.0),
    (1.0, 16.0),
];
/// The number of most frequently visited states that a state is tried with. It trades time for
/// better merges.
pub(super) const MAX_MERGE_CANDIDATES: usize = 48;
/// The maximum number of edges that one stage processes. It trades a smaller machine for bounded
/// time.
pub(super) const MAX_WORK_PER_STAGE: usize = 1_500_000;

// Cost model

/// One false alarm per this many traces costs as much as the universal acceptor. A higher value
/// trades precision for fewer false alarms.
pub(super) const TRACES_PER_BREAK_EVEN_ALARM: f64 = 100.0;
/// The minimum number of false alarms that cost as much as the universal acceptor. In a small
/// sample one alarm is a large fraction, and avoiding it would remove all structure.
pub(super) const MIN_BREAK_EVEN_ALARMS: f64 = 50.0;
/// The penalty of the nth state, as a fraction of the universal acceptor's cost, is n times this
/// value, up to `MAX_STATE_PENALTY`. The first few states are almost free, while a large machine
/// must shorten the code substantially.
pub(super) const STATE_PENALTY_SLOPE: f64 = 0.0001;
/// The maximum penalty of one state, as a fraction of the universal acceptor's cost. A higher value
/// trades precision for a smaller machine.
pub(super) const MAX_STATE_PENALTY: f64 = 0.004;

// Frequency DFA

/// The maximum number of unseen events that get their own state; rarer events share one. It trades
/// precision for a bounded size.
pub(super) const MAX_NEW_STATES: usize = 500;

// Initial model

/// The approximate number of events from which the structure is learned, which bounds the time. The
/// rest of a larger sample only extends that structure.
pub(super) const MAX_SUBSAMPLE_EVENTS: usize = 150_000;
/// State merging is slower when more pairs of events are adjacent. Above this many distinct pairs,
/// its subsample shrinks in proportion, and it is skipped once that has fewer events than pairs.
pub(super) const MAX_PAIRS_AT_FULL_SUBSAMPLE: usize = 300;

// Trace runner

/// The maximum size, in cells, of the dense transition table. It trades memory for avoiding hash
/// lookups in the most frequent states.
pub(super) const MAX_TABLE_CELLS: usize = 1 << 20;

// Validation

/// No further folds are evaluated once this many distinct traces have been held out; they would add
/// time but little precision.
pub(super) const SUFFICIENT_HELD_OUT_TRACES: usize = 20_000;
/// The detection rate that false alarms at the full `max_false_alarms` rate must gain, in a log of
/// `REFERENCE_NOVELTY`. A higher limit therefore lowers the price of each false alarm.
pub(super) const BUDGET_DETECTION_VALUE: f64 = 0.14;
/// The novelty of a log is the probability that the next trace has a new set of events. The price of
/// a false alarm is divided by the ratio of the novelty to this value.
pub(super) const REFERENCE_NOVELTY: f64 = 0.004;
/// The minimum and maximum of that ratio.
pub(super) const NOVELTY_RATIO_RANGE: (f64, f64) = (0.03, 4.0);
/// The number of standard deviations that is subtracted from the number of traces with a unique set
/// of events, so that a few such traces do not lower the price by chance.
pub(super) const NOVELTY_MARGIN_DEVIATIONS: f64 = 1.5;
/// A smaller sample prices false alarms as if it had this many traces. In it one alarm is a large
/// fraction, and avoiding it would remove all structure.
pub(super) const MIN_PRICED_TRACE_COUNT: f64 = 1000.0;

// Selection, in units of detection rate

/// The weight of a machine's normalised cost. It prefers a machine that expresses a constraint to
/// one that leaves it to the rules.
pub(super) const DESCRIPTION_WEIGHT: f64 = 0.1;
/// The coarsening level of the first initial model whose size is the baseline for other machines.
pub(super) const BASELINE_LEVEL: usize = 2;
/// The penalty per unit of the log ratio of a machine's state count to the baseline. It excludes
/// states that model how the traces were generated, such as their minimum length.
pub(super) const STATE_GROWTH_PENALTY: f64 = 0.08;
/// The weight of the false alarms that each state is expected to cause by lacking a rare transition.
pub(super) const UNSEEN_TRANSITION_WEIGHT: f64 = 1.5;
/// The minimum penalty of the initial models that merge states, which are slow to cross-validate.
pub(super) const MERGING_MODEL_PENALTY: f64 = 0.005;

// Rule calibration

/// The false alarms per unit of risk at a threshold are measured on the rules above this fraction of
/// it. Those above the threshold alone cause too few for a stable estimate.
pub(super) const MEASURED_THRESHOLD_FRACTION: f64 = 1.0 / 3.0;
/// The false alarms and the risk that are added to the measured ones, as a prior.
pub(super) const PRIOR_ALARMS_AND_RISK: (f64, f64) = (0.2, 5.0);
/// The ratio of the false alarms of a rule near the threshold to the measured mean. The rules with
/// the highest priorities are mostly true invariants, which lower that mean.
pub(super) const MARGINAL_ALARM_RATIO: f64 = 5.0;
