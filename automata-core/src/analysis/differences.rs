//! Every point at which the outputs of two machines first differ, grouped by cause.

use serde::Serialize;

use super::pair_graph::{OutputMismatch, PairGraph};
use crate::text::{escape_control_chars, format_count, format_word, quote_name};
use crate::{Kind, KindMismatch, Model};

/// The number of output changes that the text lists for each finding.
const MAX_EXAMPLES_PER_FINDING: usize = 3;

/// A pair of states and an input on which the outputs of two machines first differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OutputDifference {
    /// The state of model `a`, or `None` for the implicit sink of a partial DFA.
    pub state_a: Option<String>,
    /// The same for model `b`.
    pub state_b: Option<String>,
    /// The input, or `None` if the outputs of the start states differ.
    pub input: Option<String>,
    /// The output of model `a`, or `None` if it has no such transition.
    pub a: Option<String>,
    /// The same for model `b`.
    pub b: Option<String>,
    /// A shortest word that reaches both states with equal outputs, followed by `input`.
    pub witness: Vec<String>,
}

/// The differences that are attributed to one cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DifferenceGroup {
    /// The shortest word after which the machines are in states that do not correspond, or `None`
    /// if the cause is a changed output.
    pub diverges_after: Option<Vec<String>>,
    /// Indices into [`DifferenceList::differences`], the shortest witness first.
    pub differences: Vec<usize>,
}

/// All differences between two machines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DifferenceList {
    /// The differences, in shortlex order of their witnesses.
    pub differences: Vec<OutputDifference>,
    /// A partition of `differences` by probable cause.
    pub findings: Vec<DifferenceGroup>,
    /// Whether the search ended at its size limit, so that there may be more differences.
    pub is_truncated: bool,
    kind: Kind,
}

impl DifferenceList {
    /// Compares the machines of `a` and `b`, without their rules. Pairs of states that are
    /// reachable only through a difference are not explored.
    pub fn new(a: &Model, b: &Model) -> Result<DifferenceList, KindMismatch> {
        let kind = a.machine.get_kind();
        if kind != b.machine.get_kind() {
            return Err(KindMismatch(kind, b.machine.get_kind()));
        }
        let graph = PairGraph::new([&a.machine, &b.machine]);
        let resolve_mismatch = |mismatch: &OutputMismatch| {
            let [state_a, state_b] = graph.get_states(mismatch.pair);
            let input = mismatch.input.map(|input| graph.inputs.get_name(input));
            let mut witness = graph.build_access_sequence(mismatch.pair);
            witness.extend(input.map(str::to_owned));
            OutputDifference {
                state_a: state_a.map(|state| a.get_state_name(state).into()),
                state_b: state_b.map(|state| b.get_state_name(state).into()),
                input: input.map(str::to_owned),
                a: mismatch.outputs[0].map(str::to_owned),
                b: mismatch.outputs[1].map(str::to_owned),
                witness,
            }
        };
        let groups = graph.group_mismatches().into_iter();
        let findings = groups.map(|(divergence, differences)| DifferenceGroup {
            diverges_after: divergence.map(|pair| graph.build_access_sequence(pair)),
            differences,
        });
        Ok(DifferenceList {
            differences: graph.mismatches.iter().map(resolve_mismatch).collect(),
            findings: findings.collect(),
            is_truncated: graph.is_truncated,
            kind,
        })
    }

    /// Formats the findings as lines of text. `model_names` are the display names of `a` and `b`.
    pub fn format_text(&self, model_names: [&str; 2]) -> String {
        let [a, b] = model_names.map(escape_control_chars);
        let mut text = String::new();
        if !self.differences.is_empty() {
            text += &format!(
                "The machines have {} in {}. Outputs are given as {a} → {b}.\n",
                format_count(self.differences.len(), "difference"),
                format_count(self.findings.len(), "finding")
            );
        }
        for (number, finding) in (1..).zip(&self.findings) {
            let cause = match &finding.diverges_after {
                Some(word) => format!("Different states after {}", format_word(word)),
                None => "Different outputs".to_owned(),
            };
            let count = finding.differences.len();
            text += &format!(
                "{number}. {cause} ({})\n",
                format_count(count, "difference")
            );
            for &index in finding.differences.iter().take(MAX_EXAMPLES_PER_FINDING) {
                let difference = &self.differences[index];
                let [a, b] = [&difference.a, &difference.b].map(|name| self.format_output(name));
                text += &format!("     {}: {a} → {b}\n", format_word(&difference.witness));
            }
            if count > MAX_EXAMPLES_PER_FINDING {
                let omitted_count = count - MAX_EXAMPLES_PER_FINDING;
                text += &format!("     and {omitted_count} more, which --json lists\n");
            }
        }
        if self.is_truncated {
            text += "The search reached its size limit, so there may be more differences.\n";
        }
        text
    }

    fn format_output(&self, output: &Option<String>) -> String {
        match (self.kind, output.as_deref()) {
            (Kind::Dfa, Some("1")) => "accepted".to_owned(),
            (Kind::Dfa, _) => "rejected".to_owned(),
            (_, Some(output)) => quote_name(output),
            (_, None) => "no transition".to_owned(),
        }
    }
}
