//! Counterexample-guided SAT solving. The formula includes only the traces that earlier solutions
//! misclassified, so a large sample costs no more than the subset that determines the result.

use automata_core::{NodeId, PrefixTree};

use super::dfa;
use super::formula::{Formula, FormulaTooLarge};
use super::outcome::SearchOutcome;

/// The number of misclassified traces added after each inconsistent solution. It trades formula
/// size against solver calls.
const COUNTEREXAMPLES_PER_ITERATION: usize = 4;

/// Decides whether a consistent machine of one size exists. The outcome stays `Undecided` if the
/// formula exceeds its size limit.
pub(super) struct SatSearch<'a> {
    tree: &'a PrefixTree,
    formula: Result<Formula<'a>, FormulaTooLarge>,
}

impl<'a> SatSearch<'a> {
    pub(super) fn new(tree: &'a PrefixTree, clique: &'a [NodeId], state_count: usize) -> Self {
        let formula = Formula::new(tree, clique, state_count);
        SatSearch { tree, formula }
    }

    /// Continues solving for about the running time of `work_budget` joins.
    pub(super) fn resume_search(&mut self, work_budget: u64) -> SearchOutcome {
        let tree = self.tree;
        let Ok(formula) = &mut self.formula else {
            return SearchOutcome::Undecided;
        };
        formula.add_budget(work_budget);
        loop {
            let machine = match formula.solve_formula() {
                SearchOutcome::Satisfiable(machine) => machine,
                outcome => return outcome,
            };
            let states = dfa::map_nodes_to_states(tree, &machine);
            let is_misclassified = |&node: &NodeId| {
                let label = tree.get_output(node);
                label.is_some() && label != machine.get_state_output(states[node.as_index()])
            };
            let counterexamples: Vec<NodeId> = tree
                .iter_nodes()
                .filter(is_misclassified)
                .take(COUNTEREXAMPLES_PER_ITERATION)
                .collect();
            if counterexamples.is_empty() {
                return SearchOutcome::Satisfiable(machine);
            }
            if let Err(too_large) = counterexamples
                .iter()
                .try_for_each(|&end| formula.add_path(end))
            {
                self.formula = Err(too_large);
                return SearchOutcome::Undecided;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use automata_core::{Label, Sample};
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::exact::clique::find_large_clique;
    use crate::{Method, learn};

    fn generate_random_sample(rng: &mut Pcg64) -> Sample {
        let letters = &["a", "b", "c"][..rng.random_range(1..=3)];
        let mut words = BTreeMap::new();
        for _ in 0..14 {
            let word =
                (0..rng.random_range(1..7)).map(|_| letters[rng.random_range(0..letters.len())]);
            let word: Vec<&str> = word.collect();
            words.insert(
                word,
                [Label::Positive, Label::Negative][rng.random_range(0..2)],
            );
        }
        let mut sample = Sample::new();
        words
            .into_iter()
            .for_each(|(word, label)| sample.add_word(word, label));
        sample
    }

    /// On samples this small, backtracking always finishes first, so the test calls the solver
    /// directly.
    #[test]
    fn solver_is_satisfiable_only_at_minimal_size() {
        let mut rng = Pcg64::seed_from_u64(1);
        for _ in 0..100 {
            let sample = generate_random_sample(&mut rng);
            let minimal_size = learn(&sample, &Method::Exact.into(), &mut ())
                .unwrap()
                .bounds
                .unwrap()
                .upper;
            let tree = PrefixTree::new(&sample).unwrap();
            let clique = find_large_clique(&tree, &tree.to_machine(), &());
            // A partial clique leaves more states to the breadth-first symmetry breaking.
            let clique = &clique[..rng.random_range(1..=clique.len())];
            for states in clique.len()..=minimal_size {
                match SatSearch::new(&tree, clique, states).resume_search(1 << 40) {
                    SearchOutcome::Satisfiable(machine) => {
                        assert_eq!(machine.minimized().state_count(), minimal_size)
                    }
                    SearchOutcome::Unsatisfiable => assert!(states < minimal_size),
                    SearchOutcome::Undecided => panic!("the solver exhausted its budget"),
                }
            }
        }
    }
}
