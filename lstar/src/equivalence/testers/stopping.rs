//! The default stopping rule.

use super::test_basis::TestBasis;

/// The cost per transition, which lets the walks cover each in several contexts.
const COST_PER_TRANSITION: u64 = 20;
/// The multiple of the highest cost of an earlier counterexample. It rises from the first value to
/// the second, by one per [`COST_PER_FACTOR_INCREMENT`] of that cost.
const COUNTEREXAMPLE_FACTORS: (u64, u64) = (8, 20);
const COST_PER_FACTOR_INCREMENT: u64 = 110;
/// The minimum is this cost per input, for at most [`MAX_COUNTED_INPUTS`] inputs.
const MIN_COST_PER_INPUT: u64 = 2500;
const MAX_COUNTED_INPUTS: u64 = 5;

/// Returns the net cost without a counterexample after which random testing stops.
///
/// The best evidence of the remaining risk is how well the system has hidden its states so far. If
/// every counterexample was cheap, a long search rarely finds another. If one was expensive, the
/// next may cost many times more, so the limit grows faster than `max_counterexample_cost`.
///
/// A small hypothesis may be far from correct, so there is a minimum, which is lower for small
/// alphabets. With one state no input has shown any effect yet, and that reduction does not apply.
pub(super) fn compute_effort_limit(
    basis: &TestBasis<'_>,
    net_cost: u64,
    max_counterexample_cost: u64,
) -> u64 {
    let counted_input_count = match basis.machine.get_input_count() {
        2.. if basis.reachable_states.len() == 1 => MAX_COUNTED_INPUTS,
        input_count => MAX_COUNTED_INPUTS.min(input_count as u64),
    };
    let factor = (max_counterexample_cost / COST_PER_FACTOR_INCREMENT)
        .clamp(COUNTEREXAMPLE_FACTORS.0, COUNTEREXAMPLE_FACTORS.1);
    let limit = COST_PER_TRANSITION * basis.machine.get_edge_count() as u64
        + factor * max_counterexample_cost
        + net_cost;
    limit.max(MIN_COST_PER_INPUT * counted_input_count)
}
