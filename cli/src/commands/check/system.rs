//! `statelearn check MODEL --exec …`, which tests a live system instead of recorded traces.

use anyhow::{Result, ensure};
use automata_core::stochastic::{AnyModel, StochasticModel};
use lstar::{StopReason, Verdict};

use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::system::SystemFlags;
use crate::{console, interrupt};

pub(crate) fn check_live_system(
    model: &AnyModel,
    flags: &SystemFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    let model = match model {
        AnyModel::Deterministic(model) => model,
        AnyModel::Stochastic(model) => return check_stochastic_system(model, flags, global_flags),
    };
    let machine = &model.machine;
    if !model.rules.is_empty() {
        console::print_warning(
            "a live system is tested against the machine alone, and not the mined rules",
        );
    }
    let inputs: Vec<_> = machine
        .get_inputs()
        .to_sorted()
        .iter_names()
        .map(str::to_owned)
        .collect();
    let (target, config) = (
        flags
            .build_options()?
            .build_target(machine.get_kind(), &inputs)?,
        flags.build_config(&inputs, global_flags)?,
    );
    interrupt::defer_exit();
    let result = lstar::check_conformance(machine, target, &config, &mut CliObserver::new())?;
    let (verdict, failure) = (result.get_verdict(), result.get_failure());
    if verdict == Verdict::Unfinished(StopReason::Cancelled) {
        return Ok(CommandOutcome::Interrupted);
    }
    if global_flags.json {
        console::print_json(&result.to_summary())?;
    } else {
        let finding = match failure {
            Some(failure) => lstar::describe_failure(failure, machine.get_kind()),
            None => format!(
                "The system behaves like the model.\n{}\n",
                lstar::describe_verdict(verdict, &result.statistics)
            ),
        };
        console::print_text(&format!(
            "{finding}{}\n",
            lstar::describe_cost(&result.statistics)
        ))?;
    }
    Ok(if failure.is_some() {
        CommandOutcome::Mismatch
    } else {
        CommandOutcome::Success
    })
}

fn check_stochastic_system(
    model: &StochasticModel,
    flags: &SystemFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    let inputs: Vec<_> = model
        .machine
        .get_inputs()
        .iter_names()
        .map(str::to_owned)
        .collect();
    let (options, config) = (
        flags.build_options()?,
        flags.build_config(&inputs, global_flags)?,
    );
    ensure!(
        config.testing == lstar::Testing::default(),
        "--tester and --extra-states do not apply to a stochastic model; set --budget instead"
    );
    let target = options.build_target(options.resolve_kind(None, None), &inputs)?;
    interrupt::defer_exit();
    let mut observer = CliObserver::new();
    let report = lstar::check_stochastic_conformance(model, target, &config, &mut observer)?;
    observer.clear_progress();
    if !report.finished {
        return Ok(CommandOutcome::Interrupted);
    }
    if global_flags.json {
        console::print_json(&report)?;
    } else {
        console::print_text(&report.format_text())?;
    }
    Ok(match report.conformance.conforms {
        true => CommandOutcome::Success,
        false => CommandOutcome::Mismatch,
    })
}
