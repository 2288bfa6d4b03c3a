//! The prefix tree of a sample.

use std::ops::Range;

use crate::{
    Alphabet, Kind, Label, Machine, Names, Sample, SampleError, StateId, Symbol, Trace, Transition,
};

/// A node of a [`PrefixTree`]. Nodes are numbered by their words: the shortest first, then in the
/// byte order of event names. So a smaller id is a shallower node, and a parent precedes its
/// children.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The node of the empty word.
    pub const ROOT: NodeId = NodeId(0);

    /// The node as an index into a table.
    #[inline]
    pub fn as_index(self) -> usize {
        self.0 as usize
    }
}

const NO_OUTPUT: Symbol = Symbol(u32::MAX);

/// The smallest tree with a path for every trace. It uses 16 bytes per node for any alphabet size,
/// and does not depend on the order of the traces.
#[derive(Clone, Debug)]
pub struct PrefixTree {
    kind: Kind,
    inputs: Alphabet,
    outputs: Alphabet,
    parents: Vec<NodeId>,
    node_inputs: Vec<Symbol>,
    node_outputs: Vec<Symbol>,
    /// A node's children are consecutive, and end where the next node's start.
    first_children: Vec<u32>,
    trace_ends: Vec<NodeId>,
}

/// The current position of a trace in the tree, which is built one level at a time.
#[derive(Clone, Copy)]
struct TraceCursor {
    /// The codes of the next few inputs, the first in the highest bits. An input's code is its
    /// symbol plus 1, and 0 marks the end of the trace.
    packed_inputs: u64,
    trace_index: u32,
    node: NodeId,
}

impl PrefixTree {
    /// The tree of all the traces in `sample`.
    pub fn new(sample: &Sample) -> Result<PrefixTree, SampleError> {
        let traces: Vec<Trace> = sample.traces().collect();
        PrefixTree::from_traces(sample.infer_kind(), &sample.names, &traces)
    }

    /// The tree of some traces, such as a part of a sample. Only positive traces give outputs to a
    /// Moore or Mealy tree.
    pub fn from_traces(
        kind: Kind,
        names: &Names,
        traces: &[Trace<'_>],
    ) -> Result<PrefixTree, SampleError> {
        let mut tree = PrefixTree {
            kind,
            inputs: names.events.to_sorted(),
            outputs: match kind {
                Kind::Dfa => Alphabet::new_dfa_outputs(),
                Kind::Moore | Kind::Mealy => names.outputs.to_sorted(),
            },
            parents: vec![NodeId::ROOT],
            node_inputs: vec![Symbol(0)],
            node_outputs: Vec::new(),
            first_children: Vec::new(),
            trace_ends: vec![NodeId::ROOT; traces.len()],
        };
        tree.build_levels(names, traces)?;
        tree.node_outputs = vec![NO_OUTPUT; tree.get_node_count()];
        match kind {
            Kind::Dfa => tree.assign_labels(names, traces)?,
            Kind::Moore | Kind::Mealy => tree.assign_outputs(names, traces)?,
        }
        Ok(tree)
    }

    fn build_levels(&mut self, names: &Names, traces: &[Trace<'_>]) -> Result<(), SampleError> {
        let symbol_map = names.events.intern_into(&mut self.inputs);
        let code_width = (self.inputs.len() | 1).ilog2() + 1;
        let codes_per_word = (u64::BITS / code_width) as usize;
        let mut cursors: Vec<TraceCursor> = (0..traces.len() as u32)
            .map(|trace_index| TraceCursor {
                packed_inputs: 0,
                trace_index,
                node: NodeId::ROOT,
            })
            .collect();
        let mut depth = 0;
        while !cursors.is_empty() {
            for cursor in &mut cursors {
                let events = &traces[cursor.trace_index as usize].events[depth..];
                let mut shift = u64::BITS;
                cursor.packed_inputs = events.iter().take(codes_per_word).fold(0, |word, event| {
                    shift -= code_width;
                    word | u64::from(symbol_map[event.as_index()].0 + 1) << shift
                });
            }
            // One sort orders the cursors for all the levels that the packed inputs cover.
            for same_node in cursors.chunk_by_mut(|a, b| a.node == b.node) {
                same_node.sort_unstable_by_key(|cursor| cursor.packed_inputs);
            }
            for _ in 0..codes_per_word {
                self.add_level(&mut cursors, code_width);
                if self.get_node_count() > Machine::MAX_SIZE {
                    return Err(SampleError::TooLarge);
                }
            }
            depth += codes_per_word;
        }
        self.first_children = vec![0; self.get_node_count() + 1];
        for parent in &self.parents[1..] {
            self.first_children[parent.as_index()] += 1;
        }
        let mut first_child = 1;
        for entry in &mut self.first_children {
            first_child += std::mem::replace(entry, first_child);
        }
        Ok(())
    }

    /// Advances the sorted `cursors` by one input, creates the nodes that they reach, and removes
    /// those whose traces have ended.
    #[inline]
    fn add_level(&mut self, cursors: &mut Vec<TraceCursor>, code_width: u32) {
        let (mut remaining_count, mut previous_edge) = (0, (NodeId::ROOT, 0));
        for index in 0..cursors.len() {
            let cursor = cursors[index];
            let code = (cursor.packed_inputs >> (u64::BITS - code_width)) as u32;
            if code == 0 {
                self.trace_ends[cursor.trace_index as usize] = cursor.node;
                continue;
            }
            if previous_edge != (cursor.node, code) {
                previous_edge = (cursor.node, code);
                self.parents.push(cursor.node);
                self.node_inputs.push(Symbol(code - 1));
            }
            cursors[remaining_count] = TraceCursor {
                packed_inputs: cursor.packed_inputs << code_width,
                node: NodeId(self.parents.len() as u32 - 1),
                ..cursor
            };
            remaining_count += 1;
        }
        cursors.truncate(remaining_count);
    }

    fn assign_labels(&mut self, names: &Names, traces: &[Trace<'_>]) -> Result<(), SampleError> {
        for (trace, &end) in traces.iter().zip(&self.trace_ends) {
            let Some(verdict) = trace.label.to_bool() else {
                continue;
            };
            let output = Symbol(u32::from(verdict));
            let previous_output = std::mem::replace(&mut self.node_outputs[end.as_index()], output);
            if previous_output != NO_OUTPUT && previous_output != output {
                let mut labelled = traces.iter().filter(|t| t.label != Label::Unknown);
                let earlier = labelled.find(|t| t.events == trace.events).unwrap_or(trace);
                return Err(SampleError::ContradictoryLabels {
                    first: names.format_location(earlier.origin),
                    second: names.format_location(trace.origin),
                });
            }
        }
        Ok(())
    }

    fn assign_outputs(&mut self, names: &Names, traces: &[Trace<'_>]) -> Result<(), SampleError> {
        let symbol_map = names.outputs.intern_into(&mut self.outputs);
        let start_output_count = usize::from(self.kind == Kind::Moore);
        let traces_with_ends = traces.iter().zip(&self.trace_ends);
        for (trace, &end) in traces_with_ends.filter(|(trace, _)| trace.label == Label::Positive) {
            if trace.outputs.len() != trace.events.len() + start_output_count {
                return Err(SampleError::OutputCountMismatch {
                    location: names.format_location(trace.origin),
                    inputs: trace.events.len(),
                    outputs: trace.outputs.len(),
                    kind: self.kind,
                });
            }
            let mut node = end;
            let mut conflict = None;
            for (position, output) in trace.outputs.iter().enumerate().rev() {
                let output = symbol_map[output.as_index()];
                let previous_output =
                    std::mem::replace(&mut self.node_outputs[node.as_index()], output);
                if previous_output != NO_OUTPUT && previous_output != output {
                    conflict = Some(position);
                }
                node = self.parents[node.as_index()];
            }
            if let Some(position) = conflict {
                let inputs = &trace.events[..position + 1 - start_output_count];
                let mut positive = traces.iter().filter(|t| t.label == Label::Positive);
                let earlier = positive.find(|t| t.events.starts_with(inputs));
                let earlier = earlier.unwrap_or(trace);
                return Err(SampleError::ContradictoryOutputs {
                    first: names.format_location(earlier.origin),
                    first_output: names.outputs.get_name(earlier.outputs[position]).to_owned(),
                    second: names.format_location(trace.origin),
                    second_output: names.outputs.get_name(trace.outputs[position]).to_owned(),
                    inputs: inputs.len(),
                });
            }
        }
        Ok(())
    }

    /// The kind of machine that the traces describe.
    pub fn get_kind(&self) -> Kind {
        self.kind
    }

    /// The events in byte order. These are not the sample's symbols.
    pub fn get_inputs(&self) -> &Alphabet {
        &self.inputs
    }

    /// The outputs in byte order; [`Alphabet::new_dfa_outputs`] for traces without outputs.
    pub fn get_outputs(&self) -> &Alphabet {
        &self.outputs
    }

    /// The number of nodes, the root included.
    #[inline]
    pub fn get_node_count(&self) -> usize {
        self.parents.len()
    }

    /// Every node, the shallowest first.
    pub fn iter_nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        (0..self.get_node_count() as u32).map(NodeId)
    }

    /// The parent of `node`. The root is its own parent.
    #[inline]
    pub fn get_parent(&self, node: NodeId) -> NodeId {
        self.parents[node.as_index()]
    }

    /// The event that leads into `node`, which is not the root.
    #[inline]
    pub fn get_input(&self, node: NodeId) -> Symbol {
        self.node_inputs[node.as_index()]
    }

    /// The output at `node`: the label of a trace that ends there, as [`Symbol::ACCEPT`] or
    /// [`Symbol::REJECT`], or the last output of an input/output trace.
    #[inline]
    pub fn get_output(&self, node: NodeId) -> Option<Symbol> {
        Some(self.node_outputs[node.as_index()]).filter(|&output| output != NO_OUTPUT)
    }

    /// The ids of the children of `node`, which are consecutive and in the order of their inputs.
    #[inline]
    pub fn get_child_range(&self, node: NodeId) -> Range<u32> {
        self.first_children[node.as_index()]..self.first_children[node.as_index() + 1]
    }

    /// The children of `node`, in the order of their inputs.
    #[inline]
    pub fn iter_children(
        &self,
        node: NodeId,
    ) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        self.get_child_range(node).map(NodeId)
    }

    /// The node in which each trace ends, in the order in which the traces were given.
    pub fn get_trace_ends(&self) -> &[NodeId] {
        &self.trace_ends
    }

    /// The access sequence of `node`: the events on the path from the root.
    pub fn build_access_sequence(&self, mut node: NodeId) -> Vec<Symbol> {
        let mut word = Vec::new();
        while node != NodeId::ROOT {
            word.push(self.get_input(node));
            node = self.get_parent(node);
        }
        word.reverse();
        word
    }

    /// Converts the tree to a machine with the same numbering. A node without a label rejects, and
    /// a node without an output has the empty string as its output.
    pub fn to_machine(&self) -> Machine {
        let mut outputs = self.outputs.clone();
        let mut output_at = |node: NodeId| match (self.get_output(node), self.kind) {
            (Some(output), _) => output,
            (None, Kind::Dfa) => Symbol::REJECT,
            (None, Kind::Mealy) if node == NodeId::ROOT => Symbol(0),
            (None, _) => outputs.intern_name(""),
        };
        let mut state_outputs: Vec<Symbol> = self.iter_nodes().map(&mut output_at).collect();
        let transitions = self.iter_nodes().skip(1).map(|node| Transition {
            input: self.get_input(node),
            output: state_outputs[node.as_index()],
            target: StateId(node.0),
        });
        let transitions = transitions.collect();
        if self.kind == Kind::Mealy {
            state_outputs.fill(Symbol(0));
        }
        Machine {
            kind: self.kind,
            inputs: self.inputs.clone(),
            outputs,
            state_outputs,
            row_starts: self.first_children.iter().map(|first| first - 1).collect(),
            transitions,
        }
    }
}
