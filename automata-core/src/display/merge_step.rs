//! Text formatting of the steps of state merging.

use std::fmt;

use crate::Label;
use crate::steps::{
    Colour, Decision, Graph, MergeOutcome, MergeStep, MergeTrial, Policy, Round, StateRef, Tail,
};
use crate::text::{self, format_count};

impl MergeStep {
    /// Returns one sentence that describes the step and its reason.
    pub fn format_summary(&self) -> String {
        let format_state_count =
            |graph: &Graph| format_count(graph.nodes.len() + graph.omitted_nodes, "state");
        match self {
            MergeStep::TraceAdded {
                trace,
                label,
                new_node_count: new_nodes,
                ..
            } => {
                let kind = match label {
                    Label::Positive => "trace",
                    Label::Negative => "negative trace",
                    Label::Unknown => "unlabelled trace",
                };
                let added = match new_nodes {
                    0 => "follows a path that is already in the prefix tree".to_owned(),
                    _ => format!(
                        "adds {} to the prefix tree",
                        format_count(new_nodes, "state")
                    ),
                };
                format!("The {kind} [{}] {added}.", text::format_word(trace))
            }
            MergeStep::TreeBuilt {
                graph,
                trace_count: traces,
            } => {
                let traces = format_count(traces, "distinct trace");
                format!(
                    "The prefix tree of {traces} has {}.",
                    format_state_count(graph)
                )
            }
            MergeStep::Round(round) => round.format_summary(),
            MergeStep::Candidate {
                description: sentence,
                ..
            } => sentence.clone(),
            MergeStep::Finished { graph } => {
                format!(
                    "No blue state remains, and the machine has {}.",
                    format_state_count(graph)
                )
            }
        }
    }
}

impl Round {
    fn format_summary(&self) -> String {
        match &self.decision {
            Decision::Promote(blue) => {
                let reason = match self.policy {
                    Policy::BestOfAll => "it is the shallowest blue state with no valid merge",
                    Policy::FirstValid => "no red state is compatible with it",
                    Policy::SameTail => "no red state with the same tail is compatible with it",
                    Policy::MostLikely => "none of its merges scores above zero",
                    Policy::Searched => "the best machine found does not merge it",
                };
                format!("{blue} is promoted to red, because {reason}.")
            }
            Decision::Merge {
                blue,
                red,
                score,
                join_count: joins,
                ..
            } => {
                let score = score.map(format_score).unwrap_or_default();
                let reason = match self.policy {
                    Policy::BestOfAll => format!("no merge exceeds its score of {score}"),
                    Policy::FirstValid => "that is the first compatible red state".into(),
                    Policy::SameTail => "their tails are the same".into(),
                    Policy::MostLikely => format!("that is its best merge, at {score}"),
                    Policy::Searched => "the best machine found merges them".into(),
                };
                let removed_states = format_count(joins, "state");
                format!(
                    "{blue} merges into {red}, because {reason}; the fold removes {removed_states}."
                )
            }
        }
    }
}

fn format_score(score: f64) -> String {
    ((score * 100.0).round() / 100.0 + 0.0).to_string()
}

impl fmt::Display for MergeStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            MergeStep::Round(round) => write!(f, "\n{round}"),
            MergeStep::Finished { .. } => writeln!(f, "\n{}", self.format_summary()),
            _ => writeln!(f, "{}", self.format_summary()),
        }
    }
}

impl fmt::Display for Round {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Round {}", self.number)?;
        for (name, colour) in [("red: ", Colour::Red), ("blue:", Colour::Blue)] {
            write!(f, "  {name}")?;
            for node in self.graph.nodes.iter().filter(|node| node.colour == colour) {
                write!(f, " [{}]", text::format_word(&node.word))?;
            }
            writeln!(
                f,
                "{}",
                if self.graph.omitted_nodes > 0 {
                    " …"
                } else {
                    ""
                }
            )?;
        }
        let state_refs = self.trials.iter().take(1).map(|trial| &trial.blue);
        let state_refs = state_refs.chain(self.trials.iter().map(|trial| &trial.red));
        for (state_ref, tail) in state_refs.zip(&self.tails) {
            writeln!(f, "  tail of {state_ref}: {tail}")?;
        }
        for MergeTrial { blue, red, outcome } in &self.trials {
            writeln!(f, "  {blue} into {red}: {outcome}")?;
        }
        if self.omitted_trials > 0 {
            writeln!(
                f,
                "  and {}",
                format_count(self.omitted_trials, "more pair")
            )?;
        }
        writeln!(f, "  {}", self.format_summary())
    }
}

impl fmt::Display for StateRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", text::format_word(&self.word))
    }
}

impl fmt::Display for MergeOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_suffix = |suffix: &[String]| match suffix {
            [] => String::new(),
            _ => format!("after {} ", text::format_word(suffix)),
        };
        match self {
            MergeOutcome::Valid(None) => write!(f, "valid"),
            MergeOutcome::Valid(Some(score)) => write!(f, "score {}", format_score(*score)),
            MergeOutcome::Conflict { suffix, red, blue } => {
                write!(
                    f,
                    "invalid, {}red {red} and blue {blue}",
                    format_suffix(suffix)
                )
            }
            MergeOutcome::StatisticallyDifferent { suffix } => {
                write!(
                    f,
                    "refused, {}their continuations differ significantly",
                    format_suffix(suffix)
                )
            }
            MergeOutcome::DifferentTails => write!(f, "different tails"),
        }
    }
}

impl fmt::Display for Tail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.entries.iter().map(|entry| match &entry.output {
            Some(output) => format!(
                "{} → {}",
                text::format_word(&entry.word),
                text::format_token(output)
            ),
            None => text::format_word(&entry.word),
        });
        let entries: Vec<String> = entries
            .chain(self.is_truncated.then(|| "…".to_owned()))
            .collect();
        write!(f, "{{{}}}", entries.join(", "))
    }
}
