//! The top-level parser and dispatcher. Each submodule holds one command's flags and library calls.

mod check;
mod diff;
mod eval;
mod generate;
mod identify;
mod learn;
mod probe;
mod score;
mod serve;
mod show;
mod traces;
mod verify;

use std::ffi::OsString;
use std::io::Write;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use trace_io::Registry;

use crate::arguments::{GlobalFlags, attach_explain_value};
use crate::console;
use crate::outcome::CommandOutcome;

/// A larger `--threads` value is clamped to this, since more threads only add overhead.
const MAX_THREAD_COUNT: usize = 256;

const EXAMPLES: &str = "\
Examples:
  statelearn learn orders.csv -o orders.json -o orders.svg
  statelearn learn auth.log --trace-id 'sshd\\[(\\d+)\\]' -o ssh.json
  statelearn check ssh.json today.log
  statelearn probe --exec ./adapter --inputs open,read,close -o server.dot
  statelearn diff old.dot new.dot

Exit status: 0 success, 1 violations or a difference, 2 an error, 130 interrupted.";

/// Infer state machines from recorded traces and from live systems.
#[derive(Parser)]
#[command(name = "statelearn", version, after_help = EXAMPLES, max_term_width = 100)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global_flags: GlobalFlags,
}

impl Arguments {
    /// Parses a command line, or exits with help or a usage error.
    pub(crate) fn parse_arguments(arguments: impl Iterator<Item = OsString>) -> Arguments {
        Arguments::parse_from(attach_explain_value(arguments))
    }
}

#[derive(Subcommand)]
enum Command {
    /// Learn a machine from recorded traces
    Learn(Box<learn::LearnFlags>),
    /// Learn a machine by querying a system
    Probe(Box<probe::ProbeFlags>),
    /// Report the traces that violate a model, or test a live system against it
    Check(Box<check::CheckFlags>),
    /// Rank traces by their deviation from a model, each with a cheapest repair
    Score(Box<score::ScoreFlags>),
    /// Measure the accuracy of a model on labelled traces
    Eval(Box<eval::EvalFlags>),
    /// Check temporal formulas and bug patterns on a model, and show a shortest violation
    Verify(Box<verify::VerifyFlags>),
    /// Decide whether two models are equivalent, and show a shortest witness if not
    Diff(diff::DiffFlags),
    /// Find which of several models a live system behaves like
    Identify(Box<identify::IdentifyFlags>),
    /// Write a test suite for a model: traces with their expected outputs or labels
    Generate(generate::GenerateFlags),
    /// Describe, draw or convert a model
    Show(show::ShowFlags),
    /// Show how input is read, or convert it
    Traces(Box<traces::TracesFlags>),
    /// Simulate a model over the line protocol, for testing adapters
    Serve(serve::ServeFlags),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(statelearn completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:\n  statelearn man | man -l -")]
    Man,
}

/// Configures the thread pool and runs the selected command.
pub(crate) fn run_command(
    Arguments {
        command,
        global_flags,
    }: Arguments,
    registry: &Registry,
) -> Result<CommandOutcome> {
    if let Some(threads) = global_flags.threads {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.get().min(MAX_THREAD_COUNT))
            .build_global()?;
    }
    match command {
        Command::Learn(flags) => learn::run_learn(&flags, &global_flags, registry),
        Command::Check(flags) => check::run_check(&flags, &global_flags, registry),
        Command::Score(flags) => score::run_score(&flags, &global_flags, registry),
        Command::Eval(flags) => eval::run_eval(&flags, &global_flags, registry),
        Command::Probe(flags) => probe::run_probe(&flags, &global_flags, registry),
        Command::Serve(flags) => serve::run_serve(&flags, &global_flags),
        Command::Verify(flags) => verify::run_verify(&flags, &global_flags),
        Command::Diff(flags) => diff::run_diff(&flags, &global_flags),
        Command::Identify(flags) => identify::run_identify(&flags, &global_flags),
        Command::Generate(flags) => generate::run_generate(&flags, &global_flags),
        Command::Show(flags) => show::run_show(&flags, &global_flags),
        Command::Traces(flags) => traces::run_traces(&flags, &global_flags, registry),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "statelearn", &mut script);
            console::write_stdout(|out| out.write_all(&script)).map(|()| CommandOutcome::Success)
        }
        Command::Man => console::write_stdout(write_man_page).map(|()| CommandOutcome::Success),
    }
}

/// Writes one man page, with a section for each command.
fn write_man_page(out: &mut dyn Write) -> std::io::Result<()> {
    let mut root_command = Arguments::command().disable_help_subcommand(true);
    root_command.build();
    let page = clap_mangen::Man::new(root_command.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_extra_section(out)?;
    for command in root_command.get_subcommands_mut() {
        let title = format!("STATELEARN {}", command.get_name().to_uppercase());
        let help = command.render_long_help().to_string();
        let mut section = clap_mangen::roff::Roff::new();
        section.control("SH", [title.as_str()]).control("nf", []);
        section
            .text([clap_mangen::roff::roman(help)])
            .control("fi", []);
        section.to_writer(out)?;
    }
    Ok(())
}
