//! Greedily merges the states of a machine while that lowers its [cost](CostModel).

use automata_core::StateId;

use super::cost_model::{CostModel, count_visits};
use super::edge::{END_OF_TRACE, Edge};
use super::frequency_dfa::FrequencyDfa;
use super::parameters::{COARSENING_LEVELS, MAX_MERGE_CANDIDATES, MAX_WORK_PER_STAGE};

/// The outgoing edges of a state, and their costs in nats.
#[derive(Clone, Default)]
struct Row {
    edges: Vec<Edge>,
    visit_count: f64,
    code_length: f64,
    /// `None` during a merge, until that is complete. Most trial merges are aborted before then.
    alarm_penalty: Option<f64>,
}

impl Row {
    fn new(edges: Vec<Edge>, cost_model: &CostModel) -> Row {
        Row {
            visit_count: count_visits(&edges),
            code_length: CostModel::compute_code_length(&edges),
            alarm_penalty: Some(cost_model.compute_alarm_penalty(&edges)),
            edges,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Totals {
    state_count: usize,
    code_length: f64,
    alarm_penalty: f64,
}

struct StateMerger {
    cost_model: CostModel,
    rows: Vec<Row>,
    /// The union-find parent of each state: the state that it was merged into, or itself.
    parents: Vec<usize>,
    totals: Totals,
    /// For each join of the current trial: the kept state, its previous row, and the removed state.
    undo_log: Vec<(usize, Row, usize)>,
    pending_joins: Vec<(usize, usize)>,
    /// The edge lists of undone joins, whose memory is reused.
    spare_edge_lists: Vec<Vec<Edge>>,
    /// The logarithm of each out-degree that has occurred, and of all lower ones.
    log_degrees: Vec<f64>,
    work: usize,
}

/// Coarsens `dfa`, which is at the previous level, with the penalties of `level`.
pub(super) fn coarsen_to_level(dfa: FrequencyDfa, level: usize) -> FrequencyDfa {
    let (penalty_scale, alarm_weight) = COARSENING_LEVELS[level];
    let cost_model = CostModel::new(&dfa, alarm_weight).scale_penalties(penalty_scale);
    let mut merger = StateMerger::new(dfa, cost_model);
    while merger.run_merge_pass() {}
    merger.into_dfa()
}

impl StateMerger {
    fn new(dfa: FrequencyDfa, cost_model: CostModel) -> StateMerger {
        let rows: Vec<Row> = dfa
            .rows
            .into_iter()
            .map(|edges| Row::new(edges, &cost_model))
            .collect();
        StateMerger {
            cost_model,
            parents: (0..rows.len()).collect(),
            totals: Totals {
                state_count: rows.iter().filter(|row| !row.edges.is_empty()).count(),
                code_length: rows.iter().map(|row| row.code_length).sum(),
                alarm_penalty: rows.iter().filter_map(|row| row.alarm_penalty).sum(),
            },
            rows,
            undo_log: Vec::new(),
            pending_joins: Vec::new(),
            spare_edge_lists: Vec::new(),
            log_degrees: vec![0.0],
            work: 0,
        }
    }

    fn find_root(&self, mut state: usize) -> usize {
        while self.parents[state] != state {
            state = self.parents[state];
        }
        state
    }

    fn compute_total_cost(&self) -> f64 {
        self.totals.code_length
            + self.totals.alarm_penalty
            + self
                .cost_model
                .compute_state_penalty(self.totals.state_count)
    }

    /// Applies the best merge of each state, in descending order of visits. Returns whether any
    /// merge lowered the cost.
    fn run_merge_pass(&mut self) -> bool {
        let states = (0..self.rows.len()).map(|state| (self.rows[state].visit_count, state));
        let mut order: Vec<(f64, usize)> = states.filter(|&(visits, _)| visits > 0.0).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let states_before = self.totals.state_count;
        let mut candidates: Vec<usize> = Vec::new();
        for (_, state) in order {
            if self.work > MAX_WORK_PER_STAGE {
                return false;
            }
            if self.parents[state] != state {
                continue;
            }
            match self.find_best_candidate(state, &candidates) {
                Some(candidate) => {
                    self.merge_states(candidate, state, |_| false);
                    for (_, _, removed) in self.undo_log.drain(..) {
                        self.rows[removed] = Row::default();
                    }
                    candidates = candidates
                        .iter()
                        .map(|&kept| self.find_root(kept))
                        .collect();
                    candidates.sort_unstable();
                    candidates.dedup();
                }
                None if candidates.len() < MAX_MERGE_CANDIDATES => candidates.push(state),
                None => {}
            }
        }
        self.totals.state_count < states_before
    }

    fn find_best_candidate(&mut self, state: usize, candidates: &[usize]) -> Option<usize> {
        // A machine with this code length accepts every word, up to rounding error.
        let universal_cost_threshold = self.cost_model.universal_acceptor_cost * (1.0 - 1e-9);
        let (previous_totals, mut lowest_cost, mut best) =
            (self.totals, self.compute_total_cost(), None);
        for &candidate in candidates.iter().filter(|&&candidate| candidate != state) {
            // Merging never lowers the code length, so abort once that alone reaches `lowest_cost`.
            let should_abort = |merger: &StateMerger| {
                merger.totals.code_length >= lowest_cost || merger.work > MAX_WORK_PER_STAGE
            };
            if self.merge_states(candidate, state, should_abort)
                && self.compute_total_cost() < lowest_cost
                && self.totals.code_length < universal_cost_threshold
            {
                (lowest_cost, best) = (self.compute_total_cost(), Some(candidate));
            }
            while let Some((kept, row, removed)) = self.undo_log.pop() {
                let joined = std::mem::replace(&mut self.rows[kept], row);
                self.spare_edge_lists.push(joined.edges);
                self.parents[removed] = removed;
            }
            self.totals = previous_totals;
        }
        best
    }

    /// Merges two states, and their successors until the machine is deterministic. Returns false if
    /// aborted.
    fn merge_states(
        &mut self,
        a: usize,
        b: usize,
        should_abort: impl Fn(&StateMerger) -> bool,
    ) -> bool {
        self.pending_joins.clear();
        self.pending_joins.push((a, b));
        while let Some((a, b)) = self.pending_joins.pop() {
            let (a, b) = (self.find_root(a), self.find_root(b));
            if a == b {
                continue;
            }
            // Keep the lower index, so that the initial state stays state 0.
            let (kept, removed) = (a.min(b), a.max(b));
            let (kept_row, removed_row) = (&self.rows[kept], &self.rows[removed]);
            let mut edges = self.spare_edge_lists.pop().unwrap_or_default();
            merge_edge_lists(
                &kept_row.edges,
                &removed_row.edges,
                &mut edges,
                &mut self.pending_joins,
            );
            let new_degrees = self.log_degrees.len()..=edges.len();
            (self.log_degrees).extend(new_degrees.map(|degree| libm::log(degree as f64)));
            let visit_count = kept_row.visit_count + removed_row.visit_count;
            let joined = Row {
                visit_count,
                code_length: visit_count * self.log_degrees[edges.len()],
                alarm_penalty: None,
                edges,
            };
            self.work += joined.edges.len();
            self.totals.state_count -= 1;
            self.totals.code_length +=
                joined.code_length - kept_row.code_length - removed_row.code_length;
            self.totals.alarm_penalty -=
                kept_row.alarm_penalty.unwrap_or(0.0) + removed_row.alarm_penalty.unwrap_or(0.0);
            self.parents[removed] = kept;
            let row = std::mem::replace(&mut self.rows[kept], joined);
            self.undo_log.push((kept, row, removed));
            if should_abort(self) {
                return false;
            }
        }
        for &(kept, _, _) in &self.undo_log {
            let row = &mut self.rows[kept];
            if self.parents[kept] == kept && row.alarm_penalty.is_none() {
                let penalty = self.cost_model.compute_alarm_penalty(&row.edges);
                self.totals.alarm_penalty += *row.alarm_penalty.insert(penalty);
            }
        }
        true
    }

    fn into_dfa(self) -> FrequencyDfa {
        let redirect_edge = |edge: &Edge| Edge {
            target: StateId(self.find_root(edge.target.as_index()) as u32),
            ..*edge
        };
        let rows = self
            .rows
            .iter()
            .map(|row| row.edges.iter().map(redirect_edge).collect());
        FrequencyDfa {
            rows: rows.collect(),
        }
    }
}

/// Replaces `edges` with the union of two sorted edge lists. For an input in both, the pair of
/// targets is pushed to `pending`.
fn merge_edge_lists(
    left_edges: &[Edge],
    right_edges: &[Edge],
    edges: &mut Vec<Edge>,
    pending: &mut Vec<(usize, usize)>,
) {
    edges.clear();
    edges.reserve(left_edges.len() + right_edges.len());
    let (mut left, mut right) = (0, 0);
    while let (Some(&a), Some(&b)) = (left_edges.get(left), right_edges.get(right)) {
        let mut edge = if a.input <= b.input { a } else { b };
        if a.input == b.input {
            edge.counts = a.counts.add_counts(b.counts);
            if edge.input != END_OF_TRACE {
                pending.push((a.target.as_index(), b.target.as_index()));
            }
        }
        edges.push(edge);
        left += usize::from(a.input <= b.input);
        right += usize::from(b.input <= a.input);
    }
    edges.extend_from_slice(&left_edges[left..]);
    edges.extend_from_slice(&right_edges[right..]);
}
