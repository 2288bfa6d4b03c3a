//! A discrimination tree: each inner node has a suffix, and each output on that suffix leads to a
//! child.

use hashbrown::HashMap;

use crate::membership::OutputFingerprint;
use crate::structures::observation_tree::Input;

/// The index of a node. The root is 0.
pub(super) type DiscriminationNodeId = usize;

pub(super) enum DiscriminationNode<Leaf> {
    Discriminator(Vec<Input>),
    Leaf(Leaf),
}

pub(super) struct DiscriminationTree<Leaf> {
    pub(super) nodes: Vec<DiscriminationNode<Leaf>>,
    children: HashMap<(u32, OutputFingerprint), u32>,
}

impl<Leaf> DiscriminationTree<Leaf> {
    pub(super) fn new(root: DiscriminationNode<Leaf>) -> Self {
        Self {
            nodes: vec![root],
            children: HashMap::new(),
        }
    }

    pub(super) fn get_child(
        &self,
        parent: DiscriminationNodeId,
        fingerprint: OutputFingerprint,
    ) -> Option<DiscriminationNodeId> {
        self.children
            .get(&(parent as u32, fingerprint))
            .map(|&child| child as DiscriminationNodeId)
    }

    pub(super) fn add_leaf(
        &mut self,
        parent: DiscriminationNodeId,
        fingerprint: OutputFingerprint,
        leaf: Leaf,
    ) -> DiscriminationNodeId {
        self.children
            .insert((parent as u32, fingerprint), self.nodes.len() as u32);
        self.nodes.push(DiscriminationNode::Leaf(leaf));
        self.nodes.len() - 1
    }
}
