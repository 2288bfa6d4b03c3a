//! `statelearn identify`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use automata_core::analysis::find_shared_inputs;
use automata_core::{Kind, KindMismatch};

use crate::arguments::GlobalFlags;
use crate::observer::CliObserver;
use crate::outcome::CommandOutcome;
use crate::system::SystemFlags;
use crate::{console, interrupt, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn identify models/*.dot --exec 'python3 adapter.py'
  statelearn identify v1.dot v2.dot --tcp lab1:7000 --budget 5000

--budget sets the cost of the spot check. --tester or --extra-states replaces it with a full test.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct IdentifyFlags {
    /// The candidate .json or .dot models
    #[arg(required = true, value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// What the DOT files describe: dfa, moore or mealy [default: what their labels suggest]
    #[arg(long)]
    kind: Option<Kind>,
    #[command(flatten)]
    system: SystemFlags,
}

pub(crate) fn run_identify(
    flags: &IdentifyFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    ensure!(
        flags.system.is_specified(),
        "name the system, with --exec, --tcp or --accepts"
    );
    let models = flags
        .models
        .iter()
        .map(|path| model_file::load_model(path, flags.kind));
    let models = models.collect::<Result<Vec<_>, _>>()?;
    let names: Vec<_> = flags
        .models
        .iter()
        .map(|path| path.to_string_lossy())
        .collect();
    let machines: Vec<_> = models.iter().map(|model| &model.machine).collect();
    let kind = machines[0].get_kind();
    for (name, machine) in names.iter().zip(&machines) {
        let mismatch = KindMismatch(kind, machine.get_kind());
        ensure!(
            kind == machine.get_kind(),
            "{} and {name}: {mismatch}",
            names[0]
        );
    }
    if models.iter().any(|model| !model.rules.is_empty()) {
        console::print_warning(
            "a live system is tested against the machines alone, and not the mined rules",
        );
    }
    let inputs: Vec<_> = find_shared_inputs(&machines)?
        .iter_names()
        .map(str::to_owned)
        .collect();
    let target = flags.system.build_options()?.build_target(kind, &inputs)?;
    let config = flags.system.build_config(&inputs, global_flags)?;
    let candidates: Vec<_> = names.iter().map(AsRef::as_ref).zip(machines).collect();
    interrupt::defer_exit();
    let result = lstar::identify_system(&candidates, target, &config, &mut CliObserver::new())?;
    if !result.finished {
        return Ok(CommandOutcome::Interrupted);
    }
    if global_flags.json {
        console::print_json(&result)?;
    } else {
        console::print_text(&result.format_text())?;
    }
    Ok(if result.matches.is_empty() {
        CommandOutcome::Mismatch
    } else {
        CommandOutcome::Success
    })
}
