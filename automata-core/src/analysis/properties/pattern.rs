//! A bug pattern: a DOT automaton that reads each input and then each part of its output.

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::error::{PropertyError, quote_excerpt};
use super::monitor::{MonitorState, PropertyMonitor, StepAlphabet, SymbolClasses, validate_size};
use super::pattern_label::{INPUT_PREFIX, MatchKind, OUTPUT_PREFIX, PatternLabel};
use crate::formats::parse_labelled_graph;
use crate::{Alphabet, Kind, Symbol};

/// How a pattern divides an output into parts. By default an output is one part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct OutputSplitting {
    /// The text between two parts.
    pub separator: Option<String>,
    /// The part that stands for no reply, which a pattern does not read.
    pub empty_output: Option<String>,
}

impl OutputSplitting {
    fn split_output<'a>(&self, output: &'a str) -> Vec<&'a str> {
        let mut parts = match self.separator.as_deref() {
            None | Some("") => vec![output],
            Some(separator) => output.split(separator).map(str::trim).collect(),
        };
        parts.retain(|&part| !part.is_empty() && Some(part) != self.empty_output.as_deref());
        parts
    }
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    /// An index into [`Pattern::labels`].
    label_index: usize,
    target: usize,
    line: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    /// The outgoing edges of each state. The first state is the start, and the last is the implicit
    /// sink.
    rows: Vec<Vec<Edge>>,
    is_accepting: Vec<bool>,
    /// Each distinct label, with the line of its first occurrence.
    labels: Vec<(PatternLabel, usize)>,
    pub(super) splitting: OutputSplitting,
}

impl Pattern {
    pub(super) fn parse_pattern(
        text: &str,
        splitting: &OutputSplitting,
    ) -> Result<Pattern, PropertyError> {
        let mut graph = parse_labelled_graph(text)
            .map_err(|error| PropertyError::at_line(error.line, error.cause))?;
        graph.is_accepting.push(false);
        validate_size(graph.is_accepting.len(), 1)?;
        let mut rows = vec![Vec::new(); graph.is_accepting.len()];
        let mut labels = Vec::new();
        for edge in &graph.edges {
            let (label_index, target, line) = (edge.label.as_index(), edge.to, edge.line);
            if label_index == labels.len() {
                let text = graph.labels.get_name(edge.label);
                let label = PatternLabel::parse_label(text).map_err(|cause| {
                    PropertyError::at_line(line, format!("label {}: {cause}", quote_excerpt(text)))
                })?;
                labels.push((label, line));
            }
            rows[edge.from].push(Edge {
                label_index,
                target,
                line,
            });
        }
        if !graph.is_accepting.contains(&true) {
            let cause = "the pattern has no accepting state; mark one with `shape=doublecircle`";
            return Err(PropertyError::at_line(1, cause));
        }
        Ok(Pattern {
            rows,
            is_accepting: graph.is_accepting,
            labels,
            splitting: splitting.clone(),
        })
    }

    pub(super) fn build_monitor(
        &self,
        alphabet: StepAlphabet<'_>,
    ) -> Result<PropertyMonitor, PropertyError> {
        let mut symbols = Alphabet::new();
        let mut intern_symbol = |prefix, name| symbols.intern_name(&format!("{prefix}{name}"));
        let inputs = alphabet.inputs.iter_names();
        let inputs = inputs.map(|name| vec![intern_symbol(INPUT_PREFIX, name)]);
        let inputs: Vec<Vec<Symbol>> = inputs.collect();
        let outputs = alphabet.outputs.iter_names().map(|name| {
            let parts = self.splitting.split_output(name).into_iter();
            let parts = parts.filter(|_| alphabet.kind != Kind::Dfa);
            parts.map(|it| intern_symbol(OUTPUT_PREFIX, it)).collect()
        });
        let outputs: Vec<Vec<Symbol>> = outputs.collect();
        let observed_count = symbols.len();
        let mut unobserved_outputs = Vec::new();
        if alphabet.has_unobserved_outputs && alphabet.kind != Kind::Dfa {
            // The prefix alone stands for any part that the pattern does not name.
            let named = self.labels.iter().flat_map(|it| it.0.iter_symbols());
            let named = named.filter(|symbol| symbol.starts_with(OUTPUT_PREFIX));
            let parts = named.chain([OUTPUT_PREFIX]);
            unobserved_outputs.extend(parts.map(|symbol| vec![symbols.intern_name(symbol)]));
            unobserved_outputs.push(Vec::new());
        }
        let (table, is_violation) = self.build_symbol_table(&symbols, observed_count)?;

        // The effect of a word is its target from each state.
        let states = 0..is_violation.len() as u32;
        validate_size(states.len(), inputs.len() + outputs.len())?;
        let compute_effect = |word: &Vec<Symbol>| -> Vec<u32> {
            let advance = |state: u32, symbol: &Symbol| table[state as usize][symbol.as_index()];
            let targets = states.clone().map(|state| word.iter().fold(state, advance));
            targets.collect()
        };
        let inputs: SymbolClasses<_> = inputs.iter().map(compute_effect).collect();
        let mut outputs: SymbolClasses<_> = outputs.iter().map(compute_effect).collect();
        let unobserved_effects = unobserved_outputs.iter().map(compute_effect);
        outputs.effects.extend(unobserved_effects);
        validate_size(states.len(), inputs.effects.len() * outputs.effects.len())?;
        let mut successors = Vec::new();
        for state in 0..states.len() {
            for input in &inputs.effects {
                let targets = outputs.effects.iter().map(|it| it[input[state] as usize]);
                successors.extend(targets.map(MonitorState));
            }
        }
        Ok(PropertyMonitor::new(
            inputs,
            outputs,
            successors,
            &is_violation,
        ))
    }

    /// Returns, for each reachable state, its target on each symbol, and whether it accepts.
    /// Accepting states are made absorbing. Only the first `observed_count` symbols can make a
    /// state nondeterministic.
    fn build_symbol_table(
        &self,
        symbols: &Alphabet,
        observed_count: usize,
    ) -> Result<(Vec<Vec<u32>>, Vec<bool>), PropertyError> {
        let edge_count: usize = self.rows.iter().map(Vec::len).sum();
        validate_size(1, (edge_count + self.rows.len()) * symbols.len())?;
        let mut label_matches = Vec::new();
        for (label, line) in &self.labels {
            let matches = symbols.iter_names().map(|name| label.match_symbol(name));
            let matches: Result<Vec<Option<MatchKind>>, _> = matches.collect();
            label_matches.push(matches.map_err(|cause| PropertyError::at_line(*line, cause))?);
        }
        let mut states: IndexSet<usize, DefaultHashBuilder> = IndexSet::from_iter([0]);
        let mut table = Vec::new();
        while let Some(&state) = states.get_index(table.len()) {
            if self.is_accepting[state] {
                table.push(vec![table.len() as u32; symbols.len()]);
                continue;
            }
            let mut row = Vec::new();
            for (index, name) in symbols.iter_names().enumerate() {
                let get_match = |edge: &Edge| label_matches[edge.label_index][index];
                let best = self.rows[state].iter().filter_map(get_match).max();
                let edges = self.rows[state].iter();
                let mut edges = edges.filter(|edge| best.is_some() && get_match(edge) == best);
                let first = edges.next();
                if let Some(first) = first.filter(|_| index < observed_count)
                    && let Some(second) = edges.find(|edge| edge.target != first.target)
                {
                    let cause = format!(
                        "the pattern is not deterministic: {} matches both this edge and the one \
                         at line {}",
                        quote_excerpt(name),
                        first.line
                    );
                    return Err(PropertyError::at_line(second.line, cause));
                }
                let target = first.map_or(self.rows.len() - 1, |edge| edge.target);
                row.push(states.insert_full(target).0 as u32);
            }
            table.push(row);
        }
        let is_accepting = states.iter().map(|&state| self.is_accepting[state]);
        Ok((table, is_accepting.collect()))
    }
}
