//! Ranks the transitions of a graph with counts, so that each lies on a complete path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter;

use super::transition_graph::TransitionGraph;

const MAX_FREQUENT_PATHS: usize = 5;
/// A complete path after the first is frequent if its count is at least this fraction of the traces.
const MIN_FREQUENT_PATH_FRACTION: f64 = 0.01;

/// The transitions that training traces took, in the order in which a diagram adds them.
#[derive(Debug)]
pub(crate) struct StepRanking {
    /// The most frequent paths from the start state to the end of a trace, as transition indices.
    /// A model stores no traces, so they come from a greedy flow decomposition of its counts.
    pub frequent_paths: Vec<Vec<usize>>,
    /// Transition indices. Each group completes paths with the groups before it.
    groups: Vec<Vec<usize>>,
}

/// For each state, the highest bottleneck count of a path to a root, and the first transition and
/// next state of that path.
struct WidestPathTree {
    widths: Vec<u64>,
    parents: Vec<Option<(usize, usize)>>,
}

impl WidestPathTree {
    /// `neighbours` holds the `(transition, state)` pairs by which the tree grows from each state.
    /// The roots are the states with a positive entry in `root_counts`.
    fn new(neighbours: &[Vec<(usize, usize)>], counts: &[u64], root_counts: &[u64]) -> Self {
        let mut widths = vec![0; neighbours.len()];
        let mut parents = vec![None; neighbours.len()];
        let mut frontier: BinaryHeap<_> = (root_counts.iter().enumerate())
            .map(|(state, &count)| (count, Reverse(0_usize), state, None))
            .collect();
        while let Some((width, Reverse(depth), state, parent)) = frontier.pop() {
            if width <= widths[state] {
                continue;
            }
            (widths[state], parents[state]) = (width, parent);
            frontier.extend(neighbours[state].iter().map(|&(index, next)| {
                let parent = Some((index, state));
                (width.min(counts[index]), Reverse(depth + 1), next, parent)
            }));
        }
        Self { widths, parents }
    }

    /// Iterates over the `(transition, next state)` pairs from `state` to its root.
    fn iter_path(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        iter::successors(self.parents[state], |&(_, next)| self.parents[next])
    }

    /// Returns the transitions from `state` to its root, up to the first state that an earlier
    /// call visited.
    fn take_path(&mut self, mut state: usize) -> Vec<usize> {
        let mut path = Vec::new();
        while let Some((index, next)) = self.parents[state].take() {
            path.push(index);
            state = next;
        }
        path
    }
}

impl StepRanking {
    pub(crate) fn new(graph: &TransitionGraph) -> Self {
        let mut outgoing = vec![Vec::new(); graph.states.len()];
        let mut incoming = outgoing.clone();
        for (index, transition) in graph.transitions.iter().enumerate() {
            outgoing[transition.from].push((index, transition.to));
            incoming[transition.to].push((index, transition.from));
        }
        let counts: Vec<u64> = graph.transitions.iter().map(|it| it.count).collect();
        let end_counts: Vec<u64> = graph.states.iter().map(|it| it.end_count).collect();
        let mut start_tree = WidestPathTree::new(&outgoing, &counts, &[u64::MAX]);
        let mut end_tree = WidestPathTree::new(&incoming, &counts, &end_counts);
        let mut order: Vec<usize> = (0..counts.len()).filter(|&it| counts[it] > 0).collect();
        order.sort_by_key(|&index| Reverse(counts[index]));
        let frequent_paths = find_frequent_paths(&outgoing[0], &incoming, counts, end_counts);

        let mut is_ranked = vec![false; graph.transitions.len()];
        let mut groups = Vec::new();
        let complete_path = |index: usize| {
            let mut path = start_tree.take_path(graph.transitions[index].from);
            path.reverse();
            path.push(index);
            path.extend(end_tree.take_path(graph.transitions[index].to));
            path
        };
        let paths = order.into_iter().map(complete_path);
        for mut group in iter::once(frequent_paths.concat()).chain(paths) {
            group.retain(|&index| !std::mem::replace(&mut is_ranked[index], true));
            if !group.is_empty() {
                groups.push(group);
            }
        }
        Self {
            frequent_paths,
            groups,
        }
    }

    /// Returns the highest-ranked transitions that carry the fraction `step_fraction` of all steps.
    pub(crate) fn select_transitions(
        &self,
        graph: &TransitionGraph,
        step_fraction: f64,
    ) -> Vec<usize> {
        let mut remaining_steps = step_fraction * graph.count_steps() as f64;
        let mut selected = Vec::new();
        for group in &self.groups {
            selected.extend(group);
            remaining_steps -= graph.sum_counts(group) as f64;
            if remaining_steps <= 0.0 {
                break;
            }
        }
        selected
    }

    /// Returns at most `max_count` of the highest-ranked transitions. Their paths are complete,
    /// unless the frequent paths alone exceed `max_count`.
    pub(crate) fn select_top_transitions(&self, max_count: usize) -> Vec<usize> {
        let mut selected: Vec<usize> = Vec::new();
        for group in &self.groups {
            if !selected.is_empty() && selected.len() + group.len() > max_count {
                break;
            }
            selected.extend(group.iter().take(max_count));
        }
        selected
    }
}

/// Repeatedly removes the complete path with the highest bottleneck count from the counts.
/// Each path starts with one of `first_steps`, so it is not empty even if traces end in the start
/// state.
fn find_frequent_paths(
    first_steps: &[(usize, usize)],
    incoming: &[Vec<(usize, usize)>],
    mut counts: Vec<u64>,
    mut end_counts: Vec<u64>,
) -> Vec<Vec<usize>> {
    let trace_count: f64 = end_counts.iter().map(|&count| count as f64).sum();
    let mut paths = Vec::new();
    while paths.len() < MAX_FREQUENT_PATHS {
        let tree = WidestPathTree::new(incoming, &counts, &end_counts);
        let get_width = |&(index, state): &(usize, usize)| counts[index].min(tree.widths[state]);
        let Some(first_step) = first_steps.iter().copied().max_by_key(get_width) else {
            break;
        };
        let width = get_width(&first_step);
        let is_rare = (width as f64) < MIN_FREQUENT_PATH_FRACTION * trace_count;
        if width == 0 || (is_rare && !paths.is_empty()) {
            break;
        }
        let (path, states): (Vec<usize>, Vec<usize>) = iter::once(first_step)
            .chain(tree.iter_path(first_step.1))
            .unzip();
        path.iter().for_each(|&index| counts[index] -= width);
        end_counts[states.last().copied().unwrap_or(0)] -= width;
        paths.push(path);
    }
    paths
}
