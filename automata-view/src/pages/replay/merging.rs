//! The frames of blue-fringe merging.

use std::collections::BTreeSet;

use automata_core::NodeId;
use automata_core::steps::{
    Colour, Decision, Graph, MergeOutcome, MergeStep, MergeTrial, Policy, Round, StateRef, Tail,
    TailEntry,
};
use automata_core::text::{format_count, format_word};

use super::fold::Fold;
use super::frame::{Frame, format_truncated_word};
use super::graph::{GraphLayout, format_state_name};
use super::tree::{self, AddedTrace};
use super::trials::{build_trial_table, describe_tie};
use crate::error::Error;
use crate::pages::html::{Html, build_element, build_note, build_row, build_table};

/// The number of a round's tail comparisons that get frames. The last ones are shown, since they
/// determine the decision.
const MAX_COMPARISON_FRAMES: usize = 4;

/// `score_note` says what a merge's score counts.
pub(super) fn build_frames(
    steps: &[&MergeStep],
    score_note: Option<&str>,
) -> Result<Vec<Frame>, Error> {
    let traces: Vec<AddedTrace<'_>> = steps
        .iter()
        .copied()
        .filter_map(AddedTrace::from_step)
        .collect();
    let has_labels = traces.iter().all(|trace| trace.outputs.is_empty());
    let mut frames = tree::build_frames(&traces, has_labels)?;
    let mut previous: Option<(GraphLayout, &MergeStep)> = None;
    for &step in steps {
        let graph = match step {
            MergeStep::TraceAdded { .. } => continue,
            MergeStep::Round(Round { graph, .. })
            | MergeStep::TreeBuilt { graph, .. }
            | MergeStep::Candidate { graph, .. }
            | MergeStep::Finished { graph } => graph,
        };
        let required = match step {
            MergeStep::Round(round) => list_decided_states(round),
            _ => Vec::new(),
        };
        let graph_layout = GraphLayout::new(
            graph,
            &required,
            has_labels,
            previous.as_ref().map(|(graph_layout, _)| graph_layout),
        )?;
        if let Some((_, MergeStep::Round(round))) = previous {
            frames.extend(build_post_merge_frame(
                round,
                &graph_layout,
                graph,
                has_labels,
            )?);
        }
        match step {
            MergeStep::Round(round) => {
                frames.extend(build_round_frames(round, &graph_layout, score_note))
            }
            MergeStep::TreeBuilt {
                trace_count: traces,
                ..
            } if *traces > frames.len() => {
                let skipped = format!(
                    "The replay skips the adding of {}.",
                    format_count(traces - frames.len(), "trace")
                );
                frames.push(Frame {
                    sentence: step.format_summary(),
                    diagram: graph_layout.render_with_focus([]),
                    panel: build_note(skipped) + build_state_table(graph),
                });
            }
            _ => frames.push(Frame {
                sentence: step.format_summary(),
                diagram: graph_layout.render_with_focus([]),
                panel: build_state_table(graph),
            }),
        }
        previous = Some((graph_layout, step));
    }
    Ok(frames)
}

fn build_round_frames(
    round: &Round,
    graph_layout: &GraphLayout,
    score_note: Option<&str>,
) -> Vec<Frame> {
    let mut frames = Vec::new();
    if round.policy == Policy::SameTail {
        let skipped = round.trials.len().saturating_sub(MAX_COMPARISON_FRAMES);
        frames.extend(
            (skipped..round.trials.len())
                .map(|index| build_comparison_frame(round, index, graph_layout)),
        );
    } else if !round.trials.is_empty() {
        let blues: BTreeSet<NodeId> = round.trials.iter().map(|trial| trial.blue.id).collect();
        let subject = match blues.first() {
            Some(&only) if blues.len() == 1 => {
                format!("the blue state {}", build_display_ref(only))
            }
            _ if round.policy == Policy::BestOfAll => "each blue state".to_owned(),
            _ => format_count(blues.len(), "blue state"),
        };
        frames.push(Frame {
            sentence: format!(
                "Round {}: {subject} is tried against the red states, to see which merges are valid.",
                round.number
            ),
            diagram: graph_layout.render_with_focus(blues),
            panel: build_trial_table(round, &round.trials, false, score_note) + build_state_table(&round.graph),
        });
    }
    frames.push(Frame {
        sentence: describe_decision(round) + &describe_tie(round).unwrap_or_default(),
        diagram: graph_layout.render_with_focus(list_decided_states(round)),
        panel: Fold::new(round).build_section()
            + build_trial_table(round, &round.trials, true, score_note)
            + build_state_table(&round.graph),
    });
    frames
}

/// Returns a state reference that the step's sentence formats as the state's display name.
fn build_display_ref(state: NodeId) -> StateRef {
    StateRef {
        id: state,
        word: vec![format_state_name(state)],
    }
}

fn describe_decision(round: &Round) -> String {
    let mut round = round.clone();
    match &mut round.decision {
        Decision::Promote(blue) => *blue = build_display_ref(blue.id),
        Decision::Merge { blue, red, .. } => {
            (*blue, *red) = (build_display_ref(blue.id), build_display_ref(red.id))
        }
    }
    MergeStep::Round(round).format_summary()
}

fn build_comparison_frame(round: &Round, index: usize, graph_layout: &GraphLayout) -> Frame {
    let MergeTrial { blue, red, outcome } = &round.trials[index];
    let result_text = match outcome {
        MergeOutcome::DifferentTails => "differ, so they cannot merge".to_owned(),
        MergeOutcome::Valid(_) => "are the same, and merging them is valid".to_owned(),
        other => format!("are the same, but the merge is {other}"),
    };
    let tail = |state_ref: &StateRef| round.tails.iter().find(|tail| tail.state == state_ref.id);
    let tails = tail(blue)
        .zip(tail(red))
        .map(|(blue, red)| build_tail_table(blue, red));
    Frame {
        sentence: format!(
            "Round {}: the tails of blue {} and red {} {result_text}.",
            round.number,
            build_display_ref(blue.id),
            build_display_ref(red.id)
        ),
        diagram: graph_layout.render_with_focus([blue.id, red.id]),
        panel: tails.unwrap_or_default()
            + build_trial_table(round, &round.trials[..=index], false, None)
            + build_state_table(&round.graph),
    }
}

/// Builds a table of two tails, with shared entries in the same row.
fn build_tail_table(blue: &Tail, red: &Tail) -> Html {
    let describe = |entry: &TailEntry| {
        let mark = entry.output.as_ref().map(|mark| format!(" → {mark}"));
        format_word(&entry.word) + &mark.unwrap_or_default()
    };
    let only_red = red
        .entries
        .iter()
        .filter(|entry| !blue.entries.contains(entry));
    let rows = blue.entries.iter().chain(only_red).map(|entry| {
        let [left, right] =
            [blue, red].map(|tail| tail.entries.contains(entry).then(|| describe(entry)));
        let sign = if left == right { "=" } else { "≠" };
        build_row(
            left != right,
            [
                left.unwrap_or_default(),
                sign.to_owned(),
                right.unwrap_or_default(),
            ],
        )
    });
    let headings = [
        format!("Blue {}", format_state_name(blue.state)),
        String::new(),
        format!("Red {}", format_state_name(red.state)),
    ];
    let truncation_note = if blue.is_truncated || red.is_truncated {
        " Only the first entries are shown."
    } else {
        ""
    };
    let legend = format!(
        "A tail is what can follow a state in the prefix tree, up to k events. → gives the output there: 1 where a positive trace ends, 0 for a negative one.{truncation_note}"
    );
    build_element("h2", "The two tails") + build_table(headings, rows) + build_note(legend)
}

/// Builds the frame after the merge of `round`, with the kept states of its joins highlighted.
/// `graph_layout` is that of the resulting `graph`.
fn build_post_merge_frame(
    round: &Round,
    graph_layout: &GraphLayout,
    graph: &Graph,
    has_labels: bool,
) -> Result<Option<Frame>, Error> {
    let Decision::Merge { blue, red, .. } = &round.decision else {
        return Ok(None);
    };
    let fold = Fold::new(round);
    let kept = fold.list_kept_states();
    let diagram = match graph_layout.contains_states(&kept) {
        true => graph_layout.render_with_focus(kept),
        false => {
            GraphLayout::new(graph, &kept, has_labels, Some(graph_layout))?.render_with_focus(kept)
        }
    };
    let (blue, red) = (build_display_ref(blue.id), build_display_ref(red.id));
    Ok(Some(Frame {
        sentence: format!(
            "The arrow into {blue} now leads to {red}, and whatever followed {blue} is folded in, so that the machine stays deterministic."
        ),
        diagram,
        panel: fold.build_section() + build_state_table(graph),
    }))
}

/// Returns the states that the decision of `round` is about.
fn list_decided_states(round: &Round) -> Vec<NodeId> {
    match &round.decision {
        Decision::Promote(blue) => vec![blue.id],
        Decision::Merge { .. } => Fold::new(round).list_states(),
    }
}

/// Lists the red and blue states with their access sequences, or the white states if there are no
/// others.
fn build_state_table(graph: &Graph) -> Html {
    let has_colours = graph.nodes.iter().any(|node| node.colour != Colour::White);
    let listed = graph
        .nodes
        .iter()
        .filter(|node| !has_colours || node.colour != Colour::White);
    let rows = listed.map(|node| {
        let colour = match node.colour {
            Colour::Red => "red",
            Colour::Blue => "blue",
            Colour::White => "white",
        };
        build_row(
            false,
            [
                format_state_name(node.id),
                colour.to_owned(),
                format_truncated_word(&node.word),
            ],
        )
    });
    build_element("h2", "States")
        + build_table(["State", "Colour", "Word in the prefix tree"], rows)
}
