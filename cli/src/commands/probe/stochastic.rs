//! `statelearn probe` for a system whose replies vary.

use anyhow::{Result, ensure};
use automata_core::stochastic::StochasticMachine;
use automata_view::Options;
use lstar::{LearnedStochastic, StopReason, Target};
use trace_io::Registry;

use super::checkpoint::CheckpointWriter;
use super::flags::{MethodFlag, ProbeFlags};
use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::{console, interrupt, model_file};

/// Learns `model`, or else the live system that `flags` specify.
pub(super) fn probe_stochastic_system(
    model: Option<&StochasticMachine>,
    outputs: &OutputFiles,
    render_options: &Options,
    flags: &ProbeFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let inputs = flags.resolve_input_names(model.map(StochasticMachine::get_inputs))?;
    let mut config = flags.build_config(&inputs, global_flags, registry)?;
    config.journal = flags.resolve_journal()?;
    for (is_set, flag) in [
        (flags.reference.is_some(), "--reference"),
        (!matches!(flags.method, MethodFlag::Auto), "--method"),
        (
            config.testing != lstar::Testing::default(),
            "--tester or --extra-states",
        ),
        (flags.explain.is_set(), "--explain"),
    ] {
        ensure!(!is_set, "{flag} does not apply to a stochastic system");
    }
    let target = match model {
        Some(machine) => Target::from_stochastic_model(machine, global_flags.seed),
        None => {
            let options = flags.system.build_options()?;
            options.build_target(options.resolve_kind(None, None), &inputs)?
        }
    };
    // An interrupted run does not replace an existing model.
    let is_output_absent = !flags.output.iter().any(|path| path.exists());
    let save = |learned: &LearnedStochastic| match learned.stop_reason {
        Some(StopReason::Cancelled) if !is_output_absent => Ok(()),
        _ => model_file::save_stochastic_model(&learned.to_model(), outputs, render_options),
    };
    // The writer prints the messages. The journal replaces its checkpoints, so it has no path.
    let mut writer = CheckpointWriter::new(CliObserver::new(), None, None);
    interrupt::defer_exit();
    let learned = lstar::learn_stochastic_and_save(target, &config, &mut writer, save);
    writer.observer.clear_progress();
    let learned = learned.inspect_err(|error| {
        if matches!(error.downcast_ref(), Some(lstar::Error::System { .. })) {
            super::print_journal_path(&config);
        }
    })?;
    if global_flags.json {
        if let Some(warning) = learned.describe_stop_reason() {
            console::print_warning(&warning);
        }
        console::print_json(&learned.to_summary())?;
    } else {
        let model = learned.to_model();
        let mut text =
            model.format_description() + &lstar::describe_cost(&learned.statistics) + "\n";
        if outputs.is_empty() {
            text += &model.format_table(flags.all);
        }
        console::print_text(&text)?;
    }
    if learned.stop_reason == Some(StopReason::Cancelled) {
        super::print_journal_path(&config);
        return Ok(CommandOutcome::Interrupted);
    }
    Ok(CommandOutcome::Success)
}
