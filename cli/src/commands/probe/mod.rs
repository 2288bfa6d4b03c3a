//! `statelearn probe`

mod checkpoint;
mod examples;
mod flags;
mod inputs;
mod stochastic;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use automata_core::Model;
use automata_core::display;
use automata_core::stochastic::{AnyKind, AnyModel};
use automata_view::Options;
use lstar::{Config, Journal, Learned, StopReason, Verdict};
use trace_io::Registry;

use self::checkpoint::CheckpointWriter;
pub(crate) use self::flags::ProbeFlags;
use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::{console, interrupt, model_file, pictures};

pub(crate) fn run_probe(
    flags: &ProbeFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    ensure!(
        flags.model.is_some() || flags.system.is_specified(),
        "name the system, with --exec, --tcp, --accepts or --model"
    );
    let files = [
        &flags.model,
        &flags.reference,
        &flags.inputs_file,
        &flags.journal,
    ];
    let loaded = flags.properties.load_properties()?;
    let files: Vec<_> = files
        .into_iter()
        .flatten()
        .chain(&loaded.paths)
        .chain(&flags.examples)
        .collect();
    let outputs = OutputFiles::new(&flags.output, model_file::EXTENSIONS, &files)?;
    let replay_output = flags.explain.resolve_replay_output(&flags.output, &files)?;
    let model = flags
        .model
        .as_ref()
        .map(|path| model_file::load_any_model(path, flags.kind))
        .transpose()?;
    let title = pictures::build_title(flags.model.as_ref().or(flags.output.first()).as_slice());
    let render_options = Options {
        title,
        all: flags.all,
    };
    let probe_stochastic_system = |machine| {
        ensure!(
            loaded.properties.is_empty(),
            "properties are not checked while a stochastic system is probed; run `verify` on its model"
        );
        stochastic::probe_stochastic_system(
            machine,
            &outputs,
            &render_options,
            flags,
            global_flags,
            registry,
        )
    };
    let model = match (&model, flags.kind) {
        (Some(AnyModel::Stochastic(_)), Some(AnyKind::Deterministic(kind))) => {
            bail!("--model is a stochastic machine, and not a {kind}; use --kind stochastic")
        }
        (Some(AnyModel::Stochastic(model)), _) => {
            return probe_stochastic_system(Some(&model.machine));
        }
        (None, Some(AnyKind::Stochastic)) => return probe_stochastic_system(None),
        (Some(AnyModel::Deterministic(model)), _) => Some(model),
        (None, _) => None,
    };
    let (target, mut config) =
        flags.build_target_and_config(model.map(|model| &model.machine), global_flags, registry)?;
    config.properties = loaded.properties;

    // Do not write a checkpoint over an input file, such as the reference model.
    let checkpoint_path = flags
        .output
        .first()
        .map(|output| checkpoint::build_checkpoint_path(output));
    let checkpoint_path = checkpoint_path.filter(|path| {
        OutputFiles::new(std::slice::from_ref(path), model_file::EXTENSIONS, &files).is_ok()
    });
    let mut checkpoint_writer = CheckpointWriter::new(
        CliObserver::with_explanation(&flags.explain, global_flags),
        checkpoint_path,
        flags.output.first().cloned(),
    );
    interrupt::defer_exit();
    let save = |learned: &Learned| match learned.verdict {
        Verdict::Unfinished(StopReason::Cancelled) => Ok(()),
        _ if outputs.is_empty() => Ok(()),
        _ => model_file::save_model(&learned.to_model(), &outputs, &render_options),
    };
    let learned = lstar::learn_and_save(target, &config, &mut checkpoint_writer, save);
    checkpoint_writer.observer.clear_progress();
    let learned = match learned {
        Ok(learned) => learned,
        Err(error) => {
            let save_result = match error.downcast_ref() {
                Some(lstar::Error::System { .. }) => save_partial_result(
                    &mut checkpoint_writer,
                    flags,
                    &config,
                    &outputs,
                    &render_options,
                ),
                _ => checkpoint_writer
                    .save_checkpoint()
                    .map(print_hypothesis_path),
            };
            // A save error is only a warning, so that the error that stopped the run is returned.
            save_result.unwrap_or_else(|error| console::print_warning(&format!("{error:#}")));
            return Err(error);
        }
    };
    let model = learned.to_model();
    let interrupted = learned.verdict == Verdict::Unfinished(StopReason::Cancelled);
    if interrupted {
        checkpoint_writer.latest_hypothesis = Some(learned.machine.clone());
        save_partial_result(
            &mut checkpoint_writer,
            flags,
            &config,
            &outputs,
            &render_options,
        )?;
    } else {
        checkpoint_writer.remove_checkpoint();
        checkpoint_writer.observer.save_replay(
            &replay_output,
            || learned.method.build_introduction(),
            &model,
            &render_options,
        )?;
    }
    print_report(&learned, &model, flags, global_flags)?;
    Ok(if interrupted {
        CommandOutcome::Interrupted
    } else if learned.verification.count_violations() > 0 {
        CommandOutcome::Mismatch
    } else {
        CommandOutcome::Success
    })
}

/// Saves the latest hypothesis of a stopped run: to `-o`, unless that would overwrite an existing
/// file.
fn save_partial_result(
    checkpoint_writer: &mut CheckpointWriter,
    flags: &ProbeFlags,
    config: &Config,
    outputs: &OutputFiles,
    render_options: &Options,
) -> Result<()> {
    let is_output_absent = !flags.output.iter().any(|path| path.exists());
    let path = match &checkpoint_writer.latest_hypothesis {
        Some(machine) if is_output_absent => {
            model_file::save_model(
                &lstar::build_unfinished_model(machine),
                outputs,
                render_options,
            )?;
            checkpoint_writer.remove_checkpoint();
            flags.output.first().map(PathBuf::as_path)
        }
        _ => checkpoint_writer.save_checkpoint()?,
    };
    print_hypothesis_path(path);
    print_journal_path(config);
    Ok(())
}

fn print_journal_path(config: &Config) {
    if let Some(path) = config
        .journal
        .as_ref()
        .map(Journal::get_path)
        .filter(|path| path.exists())
    {
        console::print_note(&format!(
            "The query results are in {}; run again to resume.",
            path.display()
        ));
    }
}

fn print_hypothesis_path(path: Option<&Path>) {
    if let Some(path) = path {
        console::print_note(&format!("The latest hypothesis is in {}.", path.display()));
    }
}

fn print_report(
    learned: &Learned,
    model: &Model,
    flags: &ProbeFlags,
    global_flags: &GlobalFlags,
) -> Result<()> {
    let statistics = &learned.statistics;
    let verdict = lstar::describe_verdict(learned.verdict, statistics);
    if global_flags.json {
        if matches!(learned.verdict, Verdict::Unfinished(_)) {
            console::print_warning(&verdict);
        }
        return console::print_json(&learned.to_summary());
    }
    let mut text = format!(
        "{}.\n{verdict}\n{}\n",
        display::format_headline(model),
        lstar::describe_cost(statistics)
    );
    if flags.output.is_empty() {
        text += &display::format_tables(model, flags.all);
    }
    if !learned.verification.results.is_empty() {
        let is_proved = learned.verdict == Verdict::Proved;
        text += &format!("\n{}", learned.verification.format_text(is_proved));
    }
    console::print_text(&text)
}
