//! `statelearn show`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use automata_core::display::{self, ModelSummary};
use automata_core::stochastic::{AnyKind, AnyModel, StochasticModel};
use automata_view::Options;

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::{console, model_file, pictures};

const EXAMPLES: &str = "\
Examples:
  statelearn show model.json
  statelearn show model.json -o model.svg -o model.html
  statelearn show validator.json --regex
  statelearn show server.dot --minimize -o server.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ShowFlags {
    /// A .json or .dot model, or - for standard input
    model: PathBuf,
    /// Write the model: .json, .dot, .svg, .html, .mmd or .prism (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Include every state and transition in the table or the diagram
    #[arg(long)]
    all: bool,
    /// Merge equivalent states first; counts and durations are dropped
    #[arg(long)]
    minimize: bool,
    /// Print a regular expression for the traces that a DFA accepts
    #[arg(long)]
    regex: bool,
    /// The text between events in the regular expression [default: nothing]
    #[arg(
        long,
        value_name = "TEXT",
        requires = "regex",
        allow_hyphen_values = true
    )]
    separator: Option<String>,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
}

pub(crate) fn run_show(flags: &ShowFlags, global_flags: &GlobalFlags) -> Result<CommandOutcome> {
    let outputs = OutputFiles::new(&flags.output, model_file::EXTENSIONS, &[&flags.model])?;
    let (title, all) = (pictures::build_title(&[&flags.model]), flags.all);
    let options = Options { title, all };
    let mut model = match model_file::load_any_model(&flags.model, flags.kind)? {
        AnyModel::Deterministic(model) => model,
        AnyModel::Stochastic(model) => {
            ensure!(
                !flags.regex,
                "only a DFA has a regular expression, and this model is stochastic"
            );
            return show_stochastic_model(model, &outputs, &options, flags, global_flags);
        }
    };
    if flags.minimize {
        model = model.into_minimized();
    }
    let separator = flags.separator.as_deref().unwrap_or_default();
    let regex = flags.regex.then(|| model.to_regex(separator)).transpose()?;
    model_file::save_model(&model, &outputs, &options)?;
    if let Some(regex) = regex {
        if global_flags.json {
            console::print_json(&serde_json::json!({ "regex": regex }))?;
        } else {
            console::print_text(&(regex + "\n"))?;
        }
        return Ok(CommandOutcome::Success);
    }
    if global_flags.json {
        console::print_json(&ModelSummary::new(&model))?;
        return Ok(CommandOutcome::Success);
    }
    let mut text = display::format_description(&model);
    if outputs.is_empty() {
        text += &display::format_details(&model, flags.all);
    }
    console::print_text(&text)?;
    Ok(CommandOutcome::Success)
}

fn show_stochastic_model(
    mut model: StochasticModel,
    outputs: &OutputFiles,
    options: &Options,
    flags: &ShowFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    if flags.minimize {
        model = model.into_minimized();
    }
    model_file::save_stochastic_model(&model, outputs, options)?;
    if global_flags.json {
        console::print_json(&model.to_summary())?;
    } else if outputs.is_empty() {
        console::print_text(&(model.format_description() + &model.format_table(flags.all)))?;
    } else {
        console::print_text(&model.format_description())?;
    }
    Ok(CommandOutcome::Success)
}
