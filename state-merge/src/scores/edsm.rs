//! The two scores of evidence-driven state merging.

use crate::engine::{Join, Scorer, TreeSize};

/// Scores 1 for each join of two states with the same label, or of two transitions with the same
/// output.
#[derive(Clone, Copy, Debug)]
pub struct SharedLabels;

impl Scorer for SharedLabels {
    #[inline(always)]
    fn evidence(&self, join: &Join<'_>) -> f64 {
        f64::from(u32::from(join.label.is_some()) + join.shared_output_count)
    }

    fn compute_max_score(&self, tree: TreeSize) -> f64 {
        tree.label_count.into()
    }
}

/// Scores the number of states that a merge eliminates, or zero if the two states have no common
/// suffix.
#[derive(Clone, Copy, Debug)]
pub struct StatesEliminated;

impl Scorer for StatesEliminated {
    fn evidence(&self, _: &Join<'_>) -> f64 {
        0.0
    }

    fn compute_score(&self, _: f64, join_count: usize) -> f64 {
        if join_count > 1 {
            join_count as f64
        } else {
            0.0
        }
    }

    fn compute_max_score(&self, tree: TreeSize) -> f64 {
        self.compute_score(0.0, tree.state_count as usize)
    }
}
