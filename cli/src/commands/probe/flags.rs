//! The flags of `probe`, and their conversion to a target and a configuration.

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use automata_core::stochastic::AnyKind;
use automata_core::{Alphabet, Machine};
use lstar::{Config, Journal, Limits, Method, Target};
use trace_io::Registry;

use super::{examples, inputs};
use crate::arguments::{GlobalFlags, parse_seconds};
use crate::model_file;
use crate::observer::ExplainFlag;
use crate::properties::PropertyFlags;
use crate::system::SystemFlags;

const EXAMPLES: &str = "\
Examples:
  statelearn probe --exec 'python3 adapter.py' --inputs open,read,close -o server.dot
  statelearn probe --tcp lab1:7000 --tcp lab2:7000 --inputs-file inputs.txt -o server.dot
  statelearn probe --accepts 'grep -Eqx (ab)+' --inputs a,b
  statelearn probe --accepts ./validate --printable-ascii --examples valid.txt -o valid.json
  statelearn probe --model even.dot --method lstar --try 'b b' --try 'a b b' --explain

An interrupted run resumes when it is repeated with the same -o.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ProbeFlags {
    /// Learn a .json or .dot model instead of a live system
    #[arg(long, value_name = "FILE", conflicts_with_all = ["exec", "tcp", "accepts", "inputs", "inputs_file", "printable_ascii"])]
    pub(super) model: Option<PathBuf>,
    /// Only test the model, as if it were a live system
    #[arg(long)]
    black_box: bool,
    /// The system's inputs, separated by commas outside brackets
    #[arg(long, value_name = "A,B,C", allow_hyphen_values = true)]
    inputs: Vec<String>,
    /// A file with one input on each line
    #[arg(long, value_name = "FILE")]
    pub(super) inputs_file: Option<PathBuf>,
    /// Use the 95 printable ASCII characters, the space included, as inputs
    #[arg(long)]
    printable_ascii: bool,
    /// Words or traces to try first. With one-character inputs, a line of plain text is a word
    #[arg(long, value_name = "FILE")]
    pub(super) examples: Vec<PathBuf>,
    /// Send no word with more than N inputs
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Stop if the model needs more than N states [default for a recogniser: 1000]
    #[arg(long, value_name = "N")]
    max_states: Option<NonZeroUsize>,
    /// Stop after this time
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// The machine kind: mealy, moore, dfa, which replies 1 or 0, or stochastic, whose replies vary
    /// [default: mealy]
    #[arg(long)]
    pub(super) kind: Option<AnyKind>,
    /// The learner
    #[arg(long, default_value = "auto", ignore_case = true)]
    pub(super) method: MethodFlag,
    /// An earlier or similar model, which guides the queries but is never assumed correct
    #[arg(long, value_name = "FILE")]
    pub(super) reference: Option<PathBuf>,
    /// Record every query result in this file, and reuse those in it [default: the first -o +
    /// .journal]
    #[arg(long, value_name = "FILE")]
    pub(super) journal: Option<PathBuf>,
    /// Do not write a journal
    #[arg(long, conflicts_with = "journal")]
    no_journal: bool,
    /// Write the model: .json, .dot, .svg, .html, .mmd or .prism (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Vec<PathBuf>,
    /// Include every state and transition in the table or the diagram
    #[arg(long)]
    pub(super) all: bool,
    #[command(flatten)]
    pub(super) explain: ExplainFlag,
    #[command(flatten)]
    pub(super) system: SystemFlags,
    #[command(flatten)]
    pub(super) properties: PropertyFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum MethodFlag {
    /// classes for a recogniser over many characters, and otherwise lsharp
    Auto,
    /// Angluin's L*
    Lstar,
    /// L* in the form of Rivest and Schapire
    LstarRs,
    /// Kearns–Vazirani
    Kv,
    /// L# with adaptive distinguishing sequences, which needs the fewest queries
    Lsharp,
    /// A DFA over classes of equivalent inputs
    Classes,
}

impl MethodFlag {
    fn resolve_method(self) -> Method {
        match self {
            MethodFlag::Auto => Method::default(),
            MethodFlag::Classes => Method::InputClasses,
            MethodFlag::Lstar => Method::LStar,
            MethodFlag::LstarRs => Method::RivestSchapire,
            MethodFlag::Kv => Method::KearnsVazirani,
            MethodFlag::Lsharp => Method::LSharp,
        }
    }
}

impl ProbeFlags {
    /// Builds the system under learning and the learner's configuration.
    pub(super) fn build_target_and_config<'m>(
        &self,
        model: Option<&'m Machine>,
        global_flags: &GlobalFlags,
        registry: &Registry,
    ) -> Result<(Target<'m>, Config)> {
        let kind = self.kind.and_then(AnyKind::to_deterministic);
        let reference = self
            .reference
            .as_ref()
            .map(|path| model_file::load_model(path, kind));
        let reference = reference.transpose()?.map(|model| model.machine);
        let inputs =
            self.resolve_input_names(model.or(reference.as_ref()).map(Machine::get_inputs))?;
        let target = match model {
            Some(machine) if self.black_box => Target::from_black_box(machine),
            Some(machine) => Target::from_model(machine),
            None => {
                let options = self.system.build_options()?;
                options.build_target(options.resolve_kind(kind, reference.as_ref()), &inputs)?
            }
        };
        let config = self.build_config(&inputs, global_flags, registry)?;
        let (method, journal) = (self.method.resolve_method(), self.resolve_journal()?);
        Ok((
            target,
            Config {
                method,
                reference,
                journal,
                ..config
            },
        ))
    }

    /// Builds the settings that apply to every kind of system, except the journal.
    pub(super) fn build_config(
        &self,
        inputs: &[String],
        global_flags: &GlobalFlags,
        registry: &Registry,
    ) -> Result<Config> {
        let mut config = self.system.build_config(inputs, global_flags)?;
        for path in &self.examples {
            config
                .tries
                .extend(examples::read_examples(path, inputs, registry)?);
        }
        config.limits = Limits {
            max_length: self.max_length,
            max_states: self.max_states.map(NonZeroUsize::get),
            time_limit: self.time_limit,
        };
        Ok(config)
    }

    pub(super) fn resolve_input_names(&self, fallback: Option<&Alphabet>) -> Result<Vec<String>> {
        let mut names = self
            .inputs_file
            .as_deref()
            .map_or(Ok(Vec::new()), inputs::read_input_file)?;
        if self.printable_ascii {
            names.extend(lstar::list_printable_ascii());
        }
        for list in &self.inputs {
            names.extend(inputs::split_input_list(list)?);
        }
        match (fallback, &self.inputs_file) {
            _ if !names.is_empty() => Ok(names),
            (_, Some(path)) => bail!(
                "{}: the file has no inputs; write one on each line",
                path.display()
            ),
            (Some(inputs), None) => {
                Ok(inputs.to_sorted().iter_names().map(str::to_owned).collect())
            }
            (None, None) => {
                bail!(
                    "name the system's inputs, with --inputs a,b,c, --inputs-file FILE or --printable-ascii"
                )
            }
        }
    }

    pub(super) fn resolve_journal(&self) -> Result<Option<Journal>> {
        let journal_path = self.journal.as_deref();
        let is_journal = |output: &PathBuf| {
            journal_path
                .is_some_and(|journal| path::absolute(output).ok() == path::absolute(journal).ok())
        };
        ensure!(
            !self.output.iter().any(is_journal),
            "--journal and -o name the same file; choose another name for one"
        );
        let model_path = self.output.first().map(PathBuf::as_path);
        let journal =
            Journal::resolve_options(journal_path, model_path, self.system.is_specified());
        Ok(journal.filter(|_| !self.no_journal))
    }
}
