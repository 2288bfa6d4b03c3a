//! The tuned constants of learning from homing contexts. Evidence is in nats.

/// The mean trace length from which this method is tried. Shorter traces fill the top of the prefix
/// tree, which suits state merging. The accuracy estimate is for traces of this length.
pub(super) const MIN_MEAN_TRACE_LENGTH: usize = 1_000;
/// The maximum length of a homing context, in steps. It bounds the time spent on repetitive traces.
pub(super) const MAX_CONTEXT_LENGTH: usize = 16;
/// The number of occurrences that a context, or a new state, needs. Fewer give more anchors and
/// more spurious states.
pub(super) const MIN_OCCURRENCE_COUNT: usize = 12;
/// The number of positions that are read for a signature. It trades time for the depth at which
/// two states can be distinguished.
pub(super) const MAX_SIGNATURE_POSITIONS: usize = 1_000;
/// The evidence by which the best state must lead both the next best and a new state. It trades
/// the number of passes for wrong transitions.
pub(super) const MIN_EVIDENCE_MARGIN: f64 = 6.0;
/// The evidence against equality from one different output. It is finite because a few positions
/// may have been assigned to the wrong state.
pub(super) const MISMATCH_PENALTY: f64 = 3.0;
/// A different output rules out equality if it leads by this many votes in both signatures.
pub(super) const DECISIVE_VOTE_MARGIN: u32 = 3;
/// The number of steps over which the candidates for an undecided target are compared.
pub(super) const LOOKAHEAD_STEPS: usize = 200;
/// The number of passes after which state merging takes over.
pub(super) const MAX_PASS_COUNT: usize = 16;
/// The number of states after which state merging takes over. A pass is quadratic in it.
pub(super) const MAX_STATE_COUNT: usize = 1_000;
