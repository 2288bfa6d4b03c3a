//! `statelearn generate`

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use automata_core::analysis::{SuiteMethod, TestSuite};
use automata_core::stochastic::AnyKind;

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::{console, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn generate server.dot -o cover.jsonl
  statelearn generate server.dot --extra-states 1 -o complete.jsonl
  statelearn generate orders.json --random 1000 -o load.jsonl

Without options, the suite takes every transition of the model.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct GenerateFlags {
    /// A .json or .dot model, or - for standard input
    model: PathBuf,
    /// Write the traces to this .jsonl file [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Write a suite that is complete for systems with up to N states more than the model
    #[arg(long, value_name = "N", conflicts_with = "random")]
    extra_states: Option<u8>,
    /// Write N random walks that follow the model's counts
    #[arg(long, value_name = "N")]
    random: Option<usize>,
    /// Omit the traces that a DFA rejects
    #[arg(long)]
    accepted_only: bool,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
}

pub(crate) fn run_generate(
    flags: &GenerateFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    let outputs = OutputFiles::new(&flags.output, &["jsonl"], &[&flags.model])?;
    let model = model_file::load_any_model(&flags.model, flags.kind)?.into_support_model();
    let method = match (flags.extra_states, flags.random) {
        (Some(extra_states), _) => SuiteMethod::Complete {
            extra_states: extra_states.into(),
        },
        (_, Some(walk_count)) => SuiteMethod::Random {
            walk_count,
            seed: global_flags.seed,
        },
        (None, None) => SuiteMethod::TransitionCover,
    };
    let mut suite = TestSuite::generate(&model, method)?;
    if flags.accepted_only {
        suite.retain_accepted();
    }
    let write_traces = |out: &mut dyn Write| -> io::Result<()> {
        suite
            .iter_cases()
            .try_for_each(|case| console::write_json(out, &case))
    };
    outputs.write_atomically(|_, out| Ok(write_traces(out)?))?;
    let summary = suite.to_summary();
    summary
        .warnings
        .iter()
        .for_each(|warning| console::print_warning(warning));
    if global_flags.json {
        console::print_json(&summary)?;
    } else if outputs.is_empty() {
        console::write_stdout(write_traces)?;
    } else {
        console::print_text(&summary.to_string())?;
    }
    Ok(CommandOutcome::Success)
}
