//! Partitions the nodes of a prefix tree by their k-tails.

use std::hash::{BuildHasher, Hash, Hasher};

use automata_core::{Kind, NodeId, PrefixTree};
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::error::Error;
use crate::training_set::TrainingSet;

/// The class id of each node. Two nodes share a class exactly if they have the same k-tail.
pub(crate) struct TailPartition {
    pub(crate) k: usize,
    pub(crate) classes: Vec<u32>,
}

impl TailPartition {
    /// A k-tail is a node's end label with its children's (k − 1)-tails, so each pass refines the
    /// partition by one event. If `k` covers every trace, one bottom-up pass suffices.
    pub(crate) fn new(
        training_set: &TrainingSet<'_>,
        k: usize,
        check_cancelled: impl Fn() -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let tree = &training_set.tree;
        let end_labels = compute_end_labels(training_set);
        let mut classes = end_labels.clone();
        if training_set
            .traces
            .iter()
            .all(|trace| trace.events.len() <= k)
        {
            let mut interner = SignatureInterner::new(tree, &end_labels);
            for node in tree.iter_nodes().rev() {
                classes[node.as_index()] = interner.intern_signature(node, &classes);
            }
            return Ok(Self { k, classes });
        }
        let mut class_count = 0;
        for _ in 0..k {
            check_cancelled()?;
            let mut interner = SignatureInterner::new(tree, &end_labels);
            classes = tree
                .iter_nodes()
                .map(|node| interner.intern_signature(node, &classes))
                .collect();
            if std::mem::replace(&mut class_count, interner.signatures.len()) == class_count {
                break;
            }
        }
        Ok(Self { k, classes })
    }
}

/// Returns a code for each node: 0 if no trace ends there, 1 for an unlabelled end, and a distinct
/// value for each label.
fn compute_end_labels(training_set: &TrainingSet<'_>) -> Vec<u32> {
    let tree = &training_set.tree;
    let mut end_labels = vec![0; tree.get_node_count()];
    if tree.get_kind() == Kind::Dfa {
        tree.get_trace_ends()
            .iter()
            .for_each(|end| end_labels[end.as_index()] = 1);
    }
    if tree.get_kind() != Kind::Mealy {
        for (end_label, node) in end_labels.iter_mut().zip(tree.iter_nodes()) {
            *end_label = tree
                .get_output(node)
                .map_or(*end_label, |label| label.0 + 2);
        }
    }
    end_labels
}

/// Assigns a class id to each distinct signature: a node's end label and its children's classes.
struct SignatureInterner<'a> {
    tree: &'a PrefixTree,
    end_labels: &'a [u32],
    hasher: DefaultHashBuilder,
    /// The hash, a representative node and the class id of each signature.
    signatures: HashTable<(u64, NodeId, u32)>,
}

impl<'a> SignatureInterner<'a> {
    fn new(tree: &'a PrefixTree, end_labels: &'a [u32]) -> Self {
        Self {
            tree,
            end_labels,
            hasher: DefaultHashBuilder::default(),
            signatures: HashTable::new(),
        }
    }

    fn intern_signature(&mut self, node: NodeId, classes: &[u32]) -> u32 {
        let (tree, end_labels) = (self.tree, self.end_labels);
        let is_mealy = tree.get_kind() == Kind::Mealy;
        let children = |node| {
            tree.iter_children(node).map(|child| {
                let output = if is_mealy {
                    tree.get_output(child).unwrap_or_default().0
                } else {
                    0
                };
                (tree.get_input(child), output, classes[child.as_index()])
            })
        };
        let mut hasher = self.hasher.build_hasher();
        end_labels[node.as_index()].hash(&mut hasher);
        children(node).for_each(|child| child.hash(&mut hasher));
        let hash = hasher.finish();
        let has_same_signature = |&(_, other, _): &(u64, NodeId, u32)| {
            end_labels[other.as_index()] == end_labels[node.as_index()]
                && children(other).eq(children(node))
        };
        let next_class = self.signatures.len() as u32;
        self.signatures
            .entry(hash, has_same_signature, |entry| entry.0)
            .or_insert((hash, node, next_class))
            .get()
            .2
    }
}
