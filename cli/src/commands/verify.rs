//! `statelearn verify`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use automata_core::analysis::properties::{Property, StepAlphabet, verify_model_with_steps};
use automata_core::stochastic::AnyKind;
use automata_view::{Options, VerificationFormat, render_verification};

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::properties::PropertyFlags;
use crate::{console, model_file, pictures};

const EXAMPLES: &str = r#"Formulas:
  Atoms    input == "NAME", output != "NAME", output ~ "REGEX", true, false
  Boolean  !  &  |  ->  <->
  Future   X (next), WX (weak next), F (eventually), G (always), U (until), W (weak until)
  Past     Y (previous), O (once), H (historically), S (since)

Examples:
  statelearn verify server.dot --property 'G(output ~ "^354" -> O(input == "RCPT"))'
  statelearn verify server.dot --properties requirements.txt -o violations.html
  statelearn verify ssh.dot --pattern patterns.xml --output-separator + --empty-output NO_RESP"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct VerifyFlags {
    /// The model
    model: PathBuf,
    /// Draw witnesses on the machine: .svg for the first, .html for all (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Also compute the highest probability of each violation within N steps
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Draw every state and transition
    #[arg(long)]
    all: bool,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
    #[command(flatten)]
    properties: PropertyFlags,
}

pub(crate) fn run_verify(
    flags: &VerifyFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    let loaded = flags.properties.load_properties()?;
    ensure!(
        !loaded.properties.is_empty(),
        "name a property, with --property, --properties or --pattern"
    );
    let input_paths: Vec<_> = loaded.paths.iter().chain([&flags.model]).collect();
    let outputs = OutputFiles::new(&flags.output, VerificationFormat::EXTENSIONS, &input_paths)?;
    let model = model_file::load_any_model(&flags.model, flags.kind)?.into_support_model();
    let report = verify_model_with_steps(&model, &loaded.properties, flags.steps)?;
    let alphabet = StepAlphabet::from_model(&model);
    for warning in Property::list_warnings(&loaded.properties, alphabet) {
        console::print_warning(&warning);
    }
    let options = Options {
        title: pictures::build_title(&[&flags.model]),
        all: flags.all,
    };
    outputs.write_atomically(|extension, out| {
        let format = VerificationFormat::from_extension(extension)?;
        Ok(out.write_all(render_verification(&model, &report, format, &options)?.as_bytes())?)
    })?;

    if global_flags.json {
        console::print_json(&report)?;
    } else {
        console::print_text(&report.format_text(true))?;
    }
    Ok(match report.count_violations() {
        0 => CommandOutcome::Success,
        _ => CommandOutcome::Mismatch,
    })
}
