//! Breadth-first search in the product of a machine and a monitor.

use hashbrown::HashSet;

use super::error::PropertyError;
use super::monitor::{MonitorState, PropertyMonitor};
use crate::text::format_thousands;
use crate::{Machine, StateId, Symbol};

/// The maximum number of pairs of a machine state and a monitor state that one search visits.
const MAX_PRODUCT_STATES: usize = 20_000_000;

/// A product state, with the last step of a shortest path to it.
#[derive(Clone, Copy, Debug, Default)]
struct SearchNode {
    states: (StateId, MonitorState),
    parent_index: u32,
    input: Symbol,
    depth: u32,
}

/// The product states from which a violation is still possible, in shortlex order of their access
/// sequences, up to the first violation.
#[derive(Clone, Debug)]
pub struct ProductSearch {
    nodes: Vec<SearchNode>,
    violation_index: Option<usize>,
}

impl ProductSearch {
    /// Runs the search. `monitor` must have been built for the alphabet of `machine`.
    pub fn new(machine: &Machine, monitor: &PropertyMonitor) -> Result<Self, PropertyError> {
        let mut nodes = vec![SearchNode::default()];
        let mut visited: HashSet<_> = HashSet::from([nodes[0].states]);
        let mut index = 0;
        while let Some(&SearchNode { states, depth, .. }) = nodes.get(index) {
            if machine.is_accepting(states.0) && monitor.is_violation(states.1) {
                break;
            }
            for step in machine.get_row(states.0) {
                let successor = monitor.get_successor(states.1, step.input, step.output);
                let states = (step.target, successor);
                if monitor.get_violation_distance(successor).is_some() && visited.insert(states) {
                    nodes.push(SearchNode {
                        states,
                        parent_index: index as u32,
                        input: step.input,
                        depth: depth + 1,
                    });
                }
            }
            if nodes.len() > MAX_PRODUCT_STATES {
                return Err(PropertyError::new(format!(
                    "its product with the machine exceeds the limit of {} states",
                    format_thousands(MAX_PRODUCT_STATES)
                )));
            }
            index += 1;
        }
        Ok(ProductSearch {
            violation_index: (index < nodes.len()).then_some(index),
            nodes,
        })
    }

    /// Returns the first word in shortlex order on which the machine violates the property.
    pub fn build_violating_word(&self) -> Option<Vec<Symbol>> {
        Some(self.build_access_sequence(self.violation_index?))
    }

    /// Iterates over the product states, as a monitor state and the length of the access sequence.
    pub fn iter_states(&self) -> impl Iterator<Item = (MonitorState, usize)> {
        let nodes = self.nodes.iter();
        nodes.map(|node| (node.states.1, node.depth as usize))
    }

    /// Returns a shortest word that reaches the state at `index` of [`Self::iter_states`].
    pub fn build_access_sequence(&self, mut index: usize) -> Vec<Symbol> {
        let mut word = Vec::new();
        while index != 0 {
            word.push(self.nodes[index].input);
            index = self.nodes[index].parent_index as usize;
        }
        word.reverse();
        word
    }
}
