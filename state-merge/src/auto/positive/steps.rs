//! Reports hyperparameter selection as steps for an observer.

use automata_core::steps::{Colour, Edge, Graph, MergeStep, Node};
use automata_core::text::format_count;
use automata_core::{Machine, NodeId, Observer, Step};

use super::machine_selection::ValidatedCandidate;
use crate::cross_validation::Corpus;
use crate::error::Error;
use crate::explain::StepEmitter;
use crate::training_set::TrainingSet;

const MAX_NODES: usize = 100;

/// Emits the prefix tree, each distinct candidate machine, and the selected machine.
pub(super) fn emit_steps(
    corpus: &Corpus<'_>,
    candidates: &[ValidatedCandidate],
    result: &Machine,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    StepEmitter::new(&TrainingSet::new(corpus.get_sample())?, observer).emit_prefix_tree();
    let mut last_emitted = None;
    for ValidatedCandidate {
        candidate,
        alarm_count,
        ..
    } in candidates
    {
        let machine = &candidate.machine;
        if last_emitted == Some(machine) {
            continue;
        }
        let sentence = format!(
            "Starting from {}, and merging low-gain states, gives {}, with a {:.0}% shorter \
             description length and {} in cross-validation.",
            candidate.initial_model.get_description(),
            format_count(machine.state_count(), "state"),
            100.0 * (1.0 - candidate.normalized_cost),
            format_count(*alarm_count, "false alarm"),
        );
        let graph = build_graph(machine);
        observer.on_step(&Step::Merge(MergeStep::Candidate {
            graph,
            description: sentence,
        }));
        last_emitted = Some(machine);
    }
    let graph = build_graph(result);
    observer.on_step(&Step::Merge(MergeStep::Finished { graph }));
    Ok(())
}

/// Builds a graph of the first `MAX_NODES` states of a canonical DFA, each named by its shortest
/// access sequence.
fn build_graph(machine: &Machine) -> Graph {
    let visible_count = machine.state_count().min(MAX_NODES);
    let mut access_sequences = vec![Vec::new()];
    let mut edges = Vec::new();
    for (from, transition) in machine.iter_transitions() {
        let input = machine.get_inputs().get_name(transition.input).to_owned();
        if from.as_index().max(transition.target.as_index()) >= visible_count {
            continue;
        }
        if transition.target.as_index() == access_sequences.len() {
            access_sequences.push(
                [
                    &access_sequences[from.as_index()][..],
                    std::slice::from_ref(&input),
                ]
                .concat(),
            );
        }
        edges.push(Edge {
            from: NodeId(from.0),
            input,
            output: None,
            to: NodeId(transition.target.0),
        });
    }
    let nodes = machine
        .iter_states()
        .zip(access_sequences)
        .map(|(state, word)| Node {
            id: NodeId(state.0),
            word,
            colour: Colour::Red,
            output: machine.is_accepting(state).then(|| "1".to_owned()),
        });
    Graph {
        nodes: nodes.collect(),
        edges,
        omitted_nodes: machine.state_count() - visible_count,
    }
}
