//! Runs traces through a DFA, adding missing edges on demand.

use automata_core::{StateId, Symbol};
use hashbrown::HashMap;

use super::edge::{END_OF_TRACE, Edge, EdgeCounts};
use super::parameters::MAX_TABLE_CELLS;

const NO_EDGE: u32 = u32::MAX;

pub(super) struct TraceRunner<'a> {
    ranks: &'a [Symbol],
    default_targets: Vec<StateId>,
    /// The edge indices of the first states, one row per state. The last column is for
    /// `END_OF_TRACE`.
    table: Vec<u32>,
    overflow: HashMap<(StateId, usize), u32>,
    /// Each edge, with the state that it leaves.
    pub(super) edges: Vec<(StateId, Edge)>,
    /// The number of times that the latest trace traversed each edge.
    pub(super) traversal_counts: Vec<u64>,
    /// The indices of the edges that the latest trace traversed.
    pub(super) traversed_edges: Vec<usize>,
}

impl<'a> TraceRunner<'a> {
    /// `ranks` maps events to inputs. A new edge leads to its input's entry in `default_targets`.
    pub(super) fn new(
        ranks: &'a [Symbol],
        default_targets: Vec<StateId>,
        state_count: usize,
    ) -> Self {
        let state_count = default_targets
            .iter()
            .fold(state_count, |max_count, target| {
                max_count.max(target.as_index() + 1)
            });
        TraceRunner {
            ranks,
            default_targets,
            table: vec![NO_EDGE; MAX_TABLE_CELLS.min(state_count * (ranks.len() + 1))],
            overflow: HashMap::new(),
            edges: Vec::new(),
            traversal_counts: Vec::new(),
            traversed_edges: Vec::new(),
        }
    }

    #[inline]
    fn get_edge_slot(&mut self, state: StateId, input: Symbol) -> &mut u32 {
        let column = input.as_index().min(self.ranks.len());
        match self
            .table
            .get_mut(state.as_index() * (self.ranks.len() + 1) + column)
        {
            Some(slot) => slot,
            None => self.overflow.entry((state, column)).or_insert(NO_EDGE),
        }
    }

    pub(super) fn add_edge(&mut self, state: StateId, input: Symbol, target: StateId) -> usize {
        let counts = EdgeCounts::default();
        *self.get_edge_slot(state, input) = self.edges.len() as u32;
        self.edges.push((
            state,
            Edge {
                input,
                target,
                counts,
            },
        ));
        self.traversal_counts.push(0);
        self.edges.len() - 1
    }

    pub(super) fn run_trace(&mut self, events: &[Symbol]) {
        for index in self.traversed_edges.drain(..) {
            self.traversal_counts[index] = 0;
        }
        let mut state = StateId::START;
        for event in events {
            state = self.follow_edge(state, self.ranks[event.as_index()]);
        }
        self.follow_edge(state, END_OF_TRACE);
    }

    #[inline]
    fn follow_edge(&mut self, state: StateId, input: Symbol) -> StateId {
        let index = match *self.get_edge_slot(state, input) {
            NO_EDGE => {
                let target = self.default_targets.get(input.as_index());
                self.add_edge(state, input, target.copied().unwrap_or(StateId::START))
            }
            index => index as usize,
        };
        if self.traversal_counts[index] == 0 {
            self.traversed_edges.push(index);
        }
        self.traversal_counts[index] += 1;
        self.edges[index].1.target
    }
}
