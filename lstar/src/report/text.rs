//! The cost, verdict and failure of a run, as sentences.

use automata_core::Kind;
use automata_core::text::{self, escape_control_chars, format_count, format_thousands, quote_name};

use crate::results::{Failure, QueryStatistics, StopReason, Verdict};
use crate::structures::automaton::NO_TRANSITION;

/// Formats the query cost as a sentence.
pub fn describe_cost(statistics: &QueryStatistics) -> String {
    let cost = statistics.cost;
    let (symbols, resets) = (
        format_count(cost.symbols, "symbol"),
        format_count(cost.resets, "reset"),
    );
    let mut text = format!(
        "Cost: {} ({symbols} and {resets})",
        format_thousands(cost.get_total())
    );
    if statistics.journalled_cost > 0 {
        text += &format!(
            ", of which {} in earlier runs",
            format_thousands(statistics.journalled_cost)
        );
    }
    if statistics.conflict_count > 0 {
        text += &format!(
            "; {} resolved by majority vote",
            format_count(statistics.conflict_count, "output conflict")
        );
    }
    text + "."
}

/// Formats the verdict as one or two sentences.
pub fn describe_verdict(verdict: Verdict, statistics: &QueryStatistics) -> String {
    let cost_since_change = format_thousands(statistics.get_cost_since_last_change());
    let tested = format!(
        "Tested, not proved: the last {cost_since_change} symbols and resets showed no difference."
    );
    match verdict {
        Verdict::Proved => "Proved equivalent to the model.".to_owned(),
        Verdict::Tested {
            complete_up_to: None,
        } => tested,
        Verdict::Tested {
            complete_up_to: Some(extra_states),
        } => {
            format!(
                "{tested} The tests are complete up to {}.",
                format_count(extra_states, "extra state")
            )
        }
        Verdict::Unfinished(StopReason::BudgetExhausted) => {
            "Unfinished: the budget was exhausted, so the model may be incorrect and incomplete."
                .to_owned()
        }
        Verdict::Unfinished(StopReason::MaxLength(length)) => describe_limit(
            &format!("the length limit of {}", format_count(length, "input")),
            "--max-length",
        ),
        Verdict::Unfinished(StopReason::MaxStates(count)) => describe_limit(
            &format!("the limit of {}", format_count(count, "state")),
            "--max-states",
        ),
        Verdict::Unfinished(StopReason::TimeLimit) => {
            describe_limit("the time limit", "--time-limit")
        }
        Verdict::Unfinished(StopReason::MaxAccessLength(length)) => describe_limit(
            &format!("the default limit of {length} inputs in an access sequence"),
            "--max-states",
        ),
        Verdict::Unfinished(StopReason::MaxQueries(count)) => describe_limit(
            &format!("the default limit of {} queries", format_thousands(count)),
            "--budget",
        ),
        Verdict::Unfinished(StopReason::Cancelled) => {
            "Unfinished: the run was interrupted, so the model may be incorrect and incomplete."
                .to_owned()
        }
    }
}

fn describe_limit(limit: &str, flag: &str) -> String {
    format!(
        "Unfinished: the run reached {limit}, so the model may be incorrect and incomplete. If it \
         keeps growing, the language may not be regular. To continue, set a higher {flag}."
    )
}

/// Formats the `failure` of a machine of this `kind`, as lines that each end in a line break.
pub fn describe_failure(failure: &Failure, kind: Kind) -> String {
    let length = format_count(failure.word.len(), "input");
    let qualifier = if failure.is_shortest {
        "A shortest failing word"
    } else {
        "The shortest failing word found"
    };
    let mut text = format!(
        "The system differs from the model. {qualifier} has {length}:\n  {}\n",
        text::format_word(&failure.word)
    );
    let describe_last_output =
        |outputs: &[String]| match (kind, outputs.last().map_or("", String::as_str)) {
            (Kind::Dfa, "1") => "accepts".to_owned(),
            (Kind::Dfa, _) => "rejects".to_owned(),
            (_, NO_TRANSITION) => "has no such transition".to_owned(),
            (_, output) => format!("answers {}", quote_name(output)),
        };
    if kind == Kind::Mealy && failure.word.len() > 1 {
        let common_prefix = failure
            .word
            .iter()
            .zip(&failure.observed)
            .take(failure.word.len() - 1);
        let steps: Vec<_> = common_prefix
            .map(|(input, output)| {
                format!(
                    "{} / {}",
                    escape_control_chars(input),
                    escape_control_chars(output)
                )
            })
            .collect();
        text += &format!("They agree on: {}\n", steps.join(", "));
    }
    text + &format!(
        "At its end the model {}, but the system {}.\n",
        describe_last_output(&failure.expected),
        describe_last_output(&failure.observed)
    )
}
