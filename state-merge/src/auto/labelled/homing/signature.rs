//! The outputs that follow a set of positions, as a tree over the inputs.

use automata_core::Symbol;
use hashbrown::HashMap;

use super::parameters::{DECISIVE_VOTE_MARGIN, MAX_SIGNATURE_POSITIONS, MISMATCH_PENALTY};

/// An input and its output, or `None` at the end of a trace.
pub(super) type Step = Option<(Symbol, Symbol)>;

/// One input word, with its majority output by Boyer and Moore's vote.
struct Node {
    parent: u32,
    input: Symbol,
    output: Symbol,
    vote_margin: u32,
}

pub(super) struct Signature {
    /// The root is first, and each node is after its parent.
    nodes: Vec<Node>,
    children: HashMap<(u32, Symbol), u32>,
    pub(super) agreement_count: usize,
    pub(super) has_conflict: bool,
}

impl Signature {
    /// Reads up to `depth` steps from evenly spaced members of `positions`.
    pub(super) fn new(steps: &[Step], positions: &[u32], depth: usize) -> Signature {
        let root = Node {
            parent: 0,
            input: Symbol(0),
            output: Symbol(0),
            vote_margin: 0,
        };
        let mut signature = Signature {
            nodes: vec![root],
            children: HashMap::new(),
            agreement_count: 0,
            has_conflict: false,
        };
        let stride = positions.len().div_ceil(MAX_SIGNATURE_POSITIONS).max(1);
        for &position in positions.iter().step_by(stride) {
            signature.add_suffix(
                steps[position as usize..]
                    .iter()
                    .map_while(|&step| step)
                    .take(depth),
            );
        }
        signature
    }

    fn add_suffix(&mut self, suffix: impl Iterator<Item = (Symbol, Symbol)>) {
        let mut parent = 0;
        for (input, output) in suffix {
            let index = *self.children.entry((parent, input)).or_insert_with(|| {
                self.nodes.push(Node {
                    parent,
                    input,
                    output,
                    vote_margin: 0,
                });
                self.nodes.len() as u32 - 1
            });
            let node = &mut self.nodes[index as usize];
            if node.vote_margin > 0 && node.output != output {
                node.vote_margin -= 1;
                self.has_conflict = true;
                return;
            }
            self.agreement_count += usize::from(node.vote_margin > 0);
            (node.output, node.vote_margin) = (output, node.vote_margin + 1);
            parent = index;
        }
    }

    /// The majority output on `input`.
    pub(super) fn get_output(&self, input: Symbol) -> Option<Symbol> {
        Some(self.nodes[*self.children.get(&(0, input))? as usize].output)
    }

    /// The evidence, in nats, that both signatures belong to one state, where an equal output is
    /// worth `match_evidence`. Returns `None` if they differ decisively.
    pub(super) fn compute_evidence(&self, other: &Signature, match_evidence: f64) -> Option<f64> {
        let mut other_indices = vec![Some(0)];
        let mut evidence = 0.0;
        for node in &self.nodes[1..] {
            let index = other_indices[node.parent as usize]
                .and_then(|parent| other.children.get(&(parent, node.input)));
            other_indices.push(index.copied());
            let Some(other_node) = index.map(|&index| &other.nodes[index as usize]) else {
                continue;
            };
            let vote_margin = node.vote_margin.min(other_node.vote_margin);
            if node.output == other_node.output {
                evidence += match_evidence;
            } else if vote_margin >= DECISIVE_VOTE_MARGIN {
                return None;
            } else {
                evidence -= MISMATCH_PENALTY * f64::from(vote_margin);
            }
        }
        Some(evidence)
    }
}
