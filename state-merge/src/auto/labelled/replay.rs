//! Folds an unmerged prefix tree into a known machine.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::engine::{Decision, EdgeMove, Hypothesis, Id, NewBlueVisitor, ROOT, RedCore};

/// Applies the decisions that lead to `red_core`, except for the transitions that `should_keep`
/// rejects, whose targets stay blue. `before_decision` is called before each decision.
///
/// Returns the red state that corresponds to each reached state of `red_core`.
pub(super) fn replay_decisions(
    hypothesis: &mut Hypothesis,
    red_core: &RedCore,
    mut should_keep: impl FnMut(usize, Id) -> bool,
    mut before_decision: impl FnMut(&mut Hypothesis, Decision),
) -> Vec<Option<Id>> {
    let mut reds = vec![None; red_core.get_state_count()];
    reds[0] = Some(ROOT);
    let mut state_indices: HashMap<Id, u32> = HashMap::from([(ROOT, 0)]);
    let mut blues = VecDeque::new();
    hypothesis.for_each_edge(ROOT, |symbol, blue| blues.push_back((ROOT, symbol, blue)));
    while let Some((source, symbol, blue)) = blues.pop_front() {
        let transition_index = red_core
            .find_transition(state_indices[&source], symbol)
            .filter(|&transition_index| should_keep(transition_index, blue));
        let Some(target) =
            transition_index.map(|transition_index| red_core.transitions[transition_index].target)
        else {
            continue;
        };
        if let Some(red) = reds[target as usize] {
            before_decision(hypothesis, Decision::Merge { blue, red });
            let enqueue_blue = |edge_move: EdgeMove| {
                blues.push_back((edge_move.kept, edge_move.symbol, edge_move.edge))
            };
            hypothesis.apply_merge(red, blue, &mut NewBlueVisitor(enqueue_blue));
            hypothesis.commit_changes();
        } else {
            before_decision(hypothesis, Decision::Promote { blue });
            hypothesis.promote_state(blue);
            hypothesis.for_each_edge(blue, |symbol, child| blues.push_back((blue, symbol, child)));
            reds[target as usize] = Some(blue);
            state_indices.insert(blue, target);
        }
    }
    reds
}
