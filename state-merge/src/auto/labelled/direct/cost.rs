//! The description length of a class machine and of the labels given it, in nats.

use super::batch::LabelCounts;
use super::class_machine::{ClassMachine, MAX_STATES, MAX_TABLE_ENTRIES};
use super::parameters::{LABEL_PSEUDOCOUNT, SELF_LOOP_PSEUDOCOUNT};

/// The logarithms of the rising factorials of one base, from which every Dirichlet-multinomial
/// code length here is summed.
struct RisingFactorials(Vec<f64>);

impl RisingFactorials {
    fn new(base: f64, max_count: usize) -> RisingFactorials {
        let logs =
            (0..=max_count).map(|count| libm::lgamma(base + count as f64) - libm::lgamma(base));
        RisingFactorials(logs.collect())
    }
}

/// The code length of a binary sequence under a symmetric Beta prior.
struct BetaCode {
    outcomes: RisingFactorials,
    totals: RisingFactorials,
}

impl BetaCode {
    fn new(pseudocount: f64, max_count: usize) -> BetaCode {
        BetaCode {
            outcomes: RisingFactorials::new(pseudocount, max_count),
            totals: RisingFactorials::new(2.0 * pseudocount, max_count),
        }
    }

    fn compute_length(&self, first_count: usize, second_count: usize) -> f64 {
        self.totals.0[first_count + second_count]
            - self.outcomes.0[first_count]
            - self.outcomes.0[second_count]
    }
}

pub(super) struct CostModel {
    labels: BetaCode,
    self_loops: BetaCode,
    factorials: RisingFactorials,
}

impl CostModel {
    pub(super) fn new(word_count: usize) -> CostModel {
        CostModel {
            labels: BetaCode::new(LABEL_PSEUDOCOUNT, word_count),
            self_loops: BetaCode::new(SELF_LOOP_PSEUDOCOUNT, MAX_STATES),
            factorials: RisingFactorials::new(1.0, MAX_TABLE_ENTRIES + MAX_STATES),
        }
    }

    pub(super) fn compute_label_cost(&self, counts: &LabelCounts, state_count: usize) -> f64 {
        let costs = counts[..state_count].iter().map(|&[negative, positive]| {
            self.labels
                .compute_length(negative as usize, positive as usize)
        });
        costs.sum()
    }

    /// Codes the classes by a Chinese restaurant process, the self-loops of each class by their
    /// frequency, and the other targets by theirs, up to the numbering of the states.
    pub(super) fn compute_model_cost(&self, machine: &ClassMachine) -> f64 {
        let (factorials, state_count) = (&self.factorials.0, machine.rows.len());
        let mut cost = factorials[machine.classes.len()] + state_count as f64;
        let mut in_degrees = [0; MAX_STATES];
        let mut edge_count = 0;
        for (class, &size) in machine.class_sizes.iter().enumerate() {
            let mut loop_count = 0;
            for (state, row) in machine.rows.iter().enumerate() {
                let is_loop = usize::from(row[class]) == state;
                loop_count += usize::from(is_loop);
                in_degrees[usize::from(row[class])] += usize::from(!is_loop);
            }
            edge_count += state_count - loop_count;
            cost += self
                .self_loops
                .compute_length(loop_count, state_count - loop_count);
            cost -= factorials[usize::from(size) - 1];
        }
        let target_gain: f64 = in_degrees[..state_count]
            .iter()
            .map(|&degree| factorials[degree])
            .sum();
        cost + factorials[edge_count + state_count - 1]
            - 2.0 * factorials[state_count - 1]
            - target_gain
    }
}
