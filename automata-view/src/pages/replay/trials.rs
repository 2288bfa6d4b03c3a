//! The table of a round's trial merges, and the explanation of a tie.

use automata_core::steps::{Decision, MergeOutcome, MergeTrial, Policy, Round};
use automata_core::text::format_count;

use super::frame::MAX_WORD_BYTES;
use super::graph::format_state_name;
use crate::pages::html::{Html, build_element, build_note, build_row, build_table};
use crate::text;

/// The number of trials that are visible initially. The others are in a collapsed section.
const MAX_VISIBLE_TRIALS: usize = 8;

fn get_score(trial: &MergeTrial) -> Option<f64> {
    match trial.outcome {
        MergeOutcome::Valid(score) => score,
        _ => None,
    }
}

/// Whether `trial` is the chosen merge, or a trial of the promoted state.
fn is_decisive(decision: &Decision, trial: &MergeTrial) -> bool {
    match decision {
        Decision::Promote(promoted) => promoted.id == trial.blue.id,
        Decision::Merge { blue, red, .. } => (blue.id, red.id) == (trial.blue.id, trial.red.id),
    }
}

/// Lists `trials`, the best score first if they have scores. If `highlight_decision` is set, the
/// rows that determine the decision are highlighted. `score_note` says what a score counts.
pub(super) fn build_trial_table(
    round: &Round,
    trials: &[MergeTrial],
    highlight_decision: bool,
    score_note: Option<&str>,
) -> Html {
    let is_highlighted =
        |trial: &MergeTrial| highlight_decision && is_decisive(&round.decision, trial);
    let has_scores = !matches!(round.policy, Policy::FirstValid | Policy::SameTail);
    let mut trials: Vec<&MergeTrial> = trials.iter().collect();
    if has_scores {
        let get_key = |trial: &MergeTrial| get_score(trial).unwrap_or(f64::NEG_INFINITY);
        trials.sort_by(|a, b| {
            (is_highlighted(b).cmp(&is_highlighted(a))).then(get_key(b).total_cmp(&get_key(a)))
        });
    }
    let build_list = |trials: &[&MergeTrial]| {
        let rows = trials.iter().map(|trial| {
            let outcome = text::truncate_middle(&trial.outcome.to_string(), 2 * MAX_WORD_BYTES);
            let cells = [
                Html::from(if is_highlighted(trial) { "▶" } else { "" }),
                format_state_name(trial.blue.id).into(),
                format_state_name(trial.red.id).into(),
                Html::from_sentence(&outcome),
            ];
            build_row(is_highlighted(trial), cells)
        });
        build_table(["", "Blue", "Red", "Outcome"], rows)
    };
    let (heading, visible_count) = match has_scores {
        true => ("Merges tried, by score", MAX_VISIBLE_TRIALS),
        false => ("Merges tried", trials.len()),
    };
    let (visible, collapsed) = trials.split_at(trials.len().min(visible_count));
    let mut html = build_element("h2", heading)
        + score_note.map(build_note).unwrap_or_default()
        + build_list(visible);
    if !collapsed.is_empty() {
        let summary = build_element("summary", format_count(collapsed.len(), "more pair"));
        html = html + build_element("details", summary + build_list(collapsed));
    }
    if round.omitted_trials > 0 {
        let omitted = format_count(round.omitted_trials, "more pair");
        html = html + build_note(format!("Not listed: {omitted}."));
    }
    html
}

/// Explains why EDSM preferred its merge to others with the same score, if there are any.
pub(super) fn describe_tie(round: &Round) -> Option<String> {
    let (Policy::BestOfAll, Decision::Merge { blue, score, .. }) = (round.policy, &round.decision)
    else {
        return None;
    };
    let tied: Vec<&MergeTrial> = (round.trials.iter())
        .filter(|trial| get_score(trial) == *score && !is_decisive(&round.decision, trial))
        .collect();
    let criteria = [
        (false, "the lowest-numbered blue state"),
        (true, "the lowest-numbered red state"),
    ];
    let criteria: Vec<&str> = (criteria.into_iter())
        .filter(|&(is_same_blue, _)| {
            (tied.iter()).any(|trial| (trial.blue.id == blue.id) == is_same_blue)
        })
        .map(|(_, criterion)| criterion)
        .collect();
    (!tied.is_empty()).then(|| {
        format!(
            " It ties with {}, and a tie goes to {}.",
            format_count(tied.len(), "other merge"),
            criteria.join(", then to ")
        )
    })
}
