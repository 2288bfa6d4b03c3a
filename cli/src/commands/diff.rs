//! `statelearn diff`

use std::path::PathBuf;

use anyhow::{Context, Result};
use automata_core::analysis::{DiffReport, StochasticDiff, find_shared_inputs, intersect_inputs};
use automata_core::stochastic::{AnyKind, AnyModel, StochasticModel};
use automata_core::text::{escape_control_chars, format_count};
use automata_view::{DiffFormat, Options, render_stochastic_diff};

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::{console, model_file, pictures};

const EXAMPLES: &str = "\
Examples:
  statelearn diff old.dot new.dot
  statelearn diff mosquitto.dot emqx.dot --all --shared-inputs
  statelearn diff old.json new.json -o changes.svg";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct DiffFlags {
    /// The first model
    a: PathBuf,
    /// The second model
    b: PathBuf,
    /// Draw both models as one, with their differences marked: .svg or .mmd (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// List every difference, grouped by cause, and draw every state and transition
    #[arg(long)]
    all: bool,
    /// Compare only on the inputs that both models have
    #[arg(long)]
    shared_inputs: bool,
    /// What the DOT files describe: dfa, moore, mealy or stochastic [default: what their labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
}

pub(crate) fn run_diff(flags: &DiffFlags, global_flags: &GlobalFlags) -> Result<CommandOutcome> {
    let outputs = OutputFiles::new(
        &flags.output,
        pictures::DIFF_EXTENSIONS,
        &[&flags.a, &flags.b],
    )?;
    let load = |path: &PathBuf| model_file::load_any_model(path, flags.kind);
    let names =
        [&flags.a, &flags.b].map(|path| escape_control_chars(&path.to_string_lossy()).into_owned());
    let [first, second] = [&flags.a, &flags.b].map(|path| pictures::build_title(&[path]));
    let (title, all) = (format!("From {first} to {second}"), flags.all);
    let options = Options { title, all };
    let (mut a, mut b) = match (load(&flags.a)?, load(&flags.b)?) {
        (AnyModel::Deterministic(a), AnyModel::Deterministic(b)) => (a, b),
        (a, b) => {
            let models = [&a.into_stochastic(), &b.into_stochastic()];
            return diff_stochastic_models(models, &names, &outputs, &options, flags, global_flags);
        }
    };
    if flags.shared_inputs {
        let inputs =
            find_shared_inputs(&[&a.machine, &b.machine]).with_context(|| names.join(" and "))?;
        (a, b) = (a.restrict_inputs(&inputs), b.restrict_inputs(&inputs));
        console::print_note(&format!(
            "Comparing on {}.",
            format_count(inputs.len(), "shared input")
        ));
    }
    let mut report = DiffReport::new(&a, &b).with_context(|| names.join(" and "))?;
    if flags.all {
        report = report.with_all_differences(&a, &b)?;
    }
    pictures::save_diff(&a, &b, &outputs, &options)?;

    if global_flags.json {
        console::print_json(&report)?;
    } else {
        console::print_text(&report.format_text([&names[0], &names[1]]))?;
        console::print_text(&report.format_drift(flags.all))?;
    }
    Ok(CommandOutcome::from_success(report.is_equivalent()))
}

fn diff_stochastic_models(
    models: [&StochasticModel; 2],
    names: &[String; 2],
    outputs: &OutputFiles,
    options: &Options,
    flags: &DiffFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    let alphabets = models.map(|model| model.machine.get_inputs());
    let inputs = flags.shared_inputs.then(|| intersect_inputs(&alphabets));
    let inputs = inputs.transpose().with_context(|| names.join(" and "))?;
    let diff = StochasticDiff::new(models, inputs.as_ref())?;
    outputs.write_atomically(|extension, out| {
        let format = DiffFormat::from_extension(extension)?;
        Ok(out.write_all(render_stochastic_diff(models[0], &diff, format, options)?.as_bytes())?)
    })?;
    if global_flags.json {
        console::print_json(&diff)?;
    } else {
        console::print_text(&diff.format_text([&names[0], &names[1]], flags.all))?;
    }
    Ok(match diff.equivalent {
        true => CommandOutcome::Success,
        false => CommandOutcome::Mismatch,
    })
}
