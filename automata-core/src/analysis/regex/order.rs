//! An elimination order that gives each part of a sequence, such as a field, its own expression.

use crate::{Machine, StateId};

/// Above this product of states and transitions, cut states are not searched for.
const MAX_CUT_SEARCH_SIZE: usize = 50_000_000;

/// The states that are reachable without entering `excluded`, in depth-first postorder.
fn list_postorder(machine: &Machine, excluded: Option<StateId>) -> Vec<StateId> {
    let mut is_visited = vec![false; machine.state_count()];
    let (mut stack, mut order) = (vec![(StateId::START, false)], Vec::new());
    while let Some((state, is_expanded)) = stack.pop() {
        if is_expanded {
            order.push(state);
        } else if Some(state) != excluded
            && !std::mem::replace(&mut is_visited[state.as_index()], true)
        {
            stack.push((state, true));
            stack.extend(
                machine
                    .get_row(state)
                    .iter()
                    .map(|step| (step.target, false)),
            );
        }
    }
    order
}

/// The rank of each state: successors come before their predecessors, and the cut states, which
/// every accepted word visits, come last.
pub(super) fn rank_states(machine: &Machine) -> Vec<usize> {
    let has_cut_search =
        machine.state_count() * machine.get_transition_count() <= MAX_CUT_SEARCH_SIZE;
    let mut ranks = vec![0; machine.state_count()];
    for (rank, state) in list_postorder(machine, None).into_iter().enumerate() {
        let is_cut = has_cut_search
            && !list_postorder(machine, Some(state))
                .into_iter()
                .any(|state| machine.is_accepting(state));
        ranks[state.as_index()] = rank + usize::from(is_cut) * machine.state_count();
    }
    ranks
}
