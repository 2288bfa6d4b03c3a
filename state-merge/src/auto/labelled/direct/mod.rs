//! A direct search over small DFAs whose symbols are grouped into classes.
//!
//! State merging needs labelled traces near the root of the prefix tree. This search needs none: it
//! scores a whole machine by the labels that end in each of its states. It fails on large targets.

mod batch;
mod class_machine;
mod cost;
mod moves;
mod parameters;
mod search;

use automata_core::text::format_count;
use automata_core::{BuildError, Kind, Label, Machine, MachineBuilder, StateId, Symbol};
use hashbrown::HashMap;

use self::batch::LabelledWord;
use self::class_machine::MAX_SYMBOLS;
use self::search::{ScoredMachine, search_machines};
use super::candidate::FoundMachine;
use super::null_model::compute_total_entropy;
use super::parameters::{CONVERGED_MAX_COST_RATIO, MIN_SIGNIFICANT_GAIN_NATS};
use crate::config::Config;
use crate::training_set::TrainingSet;

/// Whether under 1% of the traces are shorter than twice the depth to which they could fill the
/// prefix tree. Merges near the root then have almost no evidence.
pub(super) fn lacks_short_traces(training_set: &TrainingSet<'_>) -> bool {
    let traces = &training_set.traces;
    let full_depth = traces
        .len()
        .max(1)
        .ilog(training_set.tree.get_inputs().len().max(2)) as usize
        + 1;
    let short_traces = traces
        .iter()
        .filter(|trace| trace.events.len() < 2 * full_depth);
    short_traces.count() * 100 < traces.len()
}

/// Searches for a machine that describes the labels in fewer than `max_cost` nats, and that
/// explains most of their information.
pub(super) fn search_class_machines(
    training_set: &TrainingSet<'_>,
    config: &Config,
    max_cost: f64,
    should_stop: &dyn Fn() -> bool,
) -> Result<Option<FoundMachine>, BuildError> {
    let inputs = training_set.tree.get_inputs();
    let label_counts = [Label::Negative, Label::Positive]
        .map(|label| training_set.count_distinct_traces(label) as u64);
    let information = compute_total_entropy(label_counts);
    let max_cost = max_cost.min(CONVERGED_MAX_COST_RATIO * information);
    if training_set.tree.get_kind() != Kind::Dfa
        || inputs.len() > MAX_SYMBOLS
        || inputs.is_empty()
        || max_cost < MIN_SIGNIFICANT_GAIN_NATS
    {
        return Ok(None);
    }
    let symbol_map = training_set.names.events.build_symbol_map(inputs);
    let words = training_set.traces.iter().filter_map(|trace| {
        let symbols = trace
            .events
            .iter()
            .map(|event| Some(symbol_map[event.as_index()]?.0 as u8));
        symbols
            .collect::<Option<Vec<u8>>>()
            .zip(trace.label.to_bool())
    });
    let mut words: Vec<LabelledWord> = words.collect();
    let best = search_machines(&mut words, inputs.len(), config.seed, should_stop);
    if best.compute_cost() >= max_cost {
        return Ok(None);
    }
    // An Occam bound for each label: every nat of the model can hide one error.
    let error_rates =
        best.count_errors()
            .into_iter()
            .zip(label_counts)
            .map(|(error_count, word_count)| {
                (f64::from(error_count) + best.model_cost / 2.0) / word_count as f64
            });
    let accuracy = (1.0 - error_rates.sum::<f64>() / 2.0).max(0.5);
    words.retain(|(word, is_positive)| {
        !config.noise && best.is_accepting(best.machine.run_word(word)) != *is_positive
    });
    let mut note = format!(
        "A direct search found a machine with {} over {} of equivalent events.",
        format_count(best.machine.rows.len(), "state"),
        format_count(best.machine.get_class_count(), "group"),
    );
    if !words.is_empty() {
        let exceptions = format_count(words.len(), "training trace");
        note += &format!(" The other states memorise {exceptions} that it misclassifies.");
    }
    let builder = MachineBuilder::new_dfa(inputs.clone());
    let machine = build_machine(builder, &best, &words)?;
    Ok(Some(FoundMachine {
        machine,
        accuracy,
        note,
    }))
}

/// Builds the DFA that has the labels of `exceptions` on them, and agrees with `best` elsewhere.
/// Its first states are the prefix tree of the exceptions, and the others are those of `best`.
fn build_machine(
    mut builder: MachineBuilder,
    best: &ScoredMachine,
    exceptions: &[LabelledWord],
) -> Result<Machine, BuildError> {
    let table = &best.machine;
    let get_verdict = |state: u8| (state, best.is_accepting(state));
    let mut states: Vec<(u8, bool)> = Vec::from_iter(exceptions.first().map(|_| get_verdict(0)));
    let mut children: HashMap<(usize, u8), usize> = HashMap::new();
    for (word, is_positive) in exceptions {
        let end = word.iter().fold(0, |node, &symbol| {
            *children.entry((node, symbol)).or_insert_with(|| {
                states.push(get_verdict(table.get_target(states[node].0, symbol)));
                states.len() - 1
            })
        });
        states[end].1 = *is_positive;
    }
    let node_count = states.len();
    states.extend((0..table.rows.len() as u8).map(get_verdict));
    for (index, &(state, is_accepting)) in states.iter().enumerate() {
        let output = Symbol(is_accepting.into());
        let source = builder.add_state(output);
        for symbol in 0..table.classes.len() as u8 {
            let table_target = node_count + usize::from(table.get_target(state, symbol));
            let target = children
                .get(&(index, symbol))
                .copied()
                .unwrap_or(table_target);
            builder.add_transition(
                source,
                Symbol(symbol.into()),
                StateId(target as u32),
                output,
            );
        }
    }
    builder.build()
}
