//! The environment of a benchmark case: a temporary directory, a random number generator, the tools
//! and table output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use automata_core::{Machine, Model};
use rand::SeedableRng;
use rand_pcg::Pcg64;
use tempfile::TempDir;

use crate::measure::{self, Measurement, RunLimits};
use crate::tools::{self, Tool, ToolLocations};

/// Runs commands in the working directory. Each starts with a tool's name, such as `statelearn` or
/// `AALpy`.
pub(crate) struct Harness {
    pub(crate) rng: Pcg64,
    pub(crate) limits: RunLimits,
    working_directory: TempDir,
    tools: Vec<Tool>,
}

impl Harness {
    pub(crate) fn new(
        locations: &ToolLocations,
        links: &[(&str, &Option<PathBuf>)],
        limits: RunLimits,
    ) -> Result<Harness> {
        let working_directory = TempDir::new()?;
        for (name, target) in links {
            if let Some(target) = target {
                tools::create_symlink(target, working_directory.path(), name)?;
            }
        }
        Ok(Harness {
            rng: Pcg64::seed_from_u64(0),
            limits,
            tools: locations.install_tools(working_directory.path())?,
            working_directory,
        })
    }

    /// Called before each case, so that its inputs do not depend on the cases before it.
    pub(crate) fn reseed_rng(&mut self, seed: u64) {
        self.rng = Pcg64::seed_from_u64(seed);
    }

    pub(crate) fn resolve_path(&self, name: &str) -> PathBuf {
        self.working_directory.path().join(name)
    }

    pub(crate) fn read_file(&self, name: &str) -> Result<String> {
        fs::read_to_string(self.resolve_path(name)).with_context(|| format!("reading {name}"))
    }

    pub(crate) fn write_file(
        &mut self,
        name: &str,
        write_content: impl FnOnce(&mut dyn Write, &mut Pcg64) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = BufWriter::new(File::create(self.resolve_path(name))?);
        write_content(&mut out, &mut self.rng)?;
        Ok(out.flush()?)
    }

    pub(crate) fn load_machine(&self, name: &str) -> Result<Machine> {
        Ok(Model::parse(&self.read_file(name)?, None)?.machine)
    }

    pub(crate) fn save_machine(&self, name: &str, machine: &Machine) -> Result<()> {
        Ok(fs::write(
            self.resolve_path(name),
            Model::new(machine).to_dot(),
        )?)
    }

    /// Returns the sorted paths, including `directory`, of its entries whose names start with one
    /// of `prefixes`.
    pub(crate) fn list_files(&self, directory: &str, prefixes: &[&str]) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.resolve_path(directory))
            .with_context(|| format!("listing {directory}"))?
        {
            let name = entry?.file_name().display().to_string();
            if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
                names.push(format!("{directory}/{name}"));
            }
        }
        names.sort();
        Ok(names)
    }

    pub(crate) fn has_tool_for(&self, command: &str) -> bool {
        self.expand_command(command).is_ok()
    }

    /// Runs a command once.
    pub(crate) fn run_command(&self, command: &str) -> Result<Measurement> {
        self.run_with_limits(command, self.limits)
    }

    pub(crate) fn run_with_limits(&self, command: &str, limits: RunLimits) -> Result<Measurement> {
        measure::measure_once(
            &self.expand_command(command)?,
            self.working_directory.path(),
            limits,
        )
    }

    /// Returns the fastest of several runs of `command`.
    pub(crate) fn time_command(&self, command: &str) -> Result<Measurement> {
        measure::measure_fastest(
            &self.expand_command(command)?,
            self.working_directory.path(),
            self.limits,
        )
    }

    /// Whether two saved models are equivalent.
    pub(crate) fn are_equivalent(&self, learned: &str, target: &str) -> Result<bool> {
        Ok(self
            .load_machine(learned)?
            .difference(&self.load_machine(target)?)?
            .is_none())
    }

    fn expand_command(&self, command: &str) -> Result<Vec<String>> {
        let arguments = shlex::split(command).context("the command has an unterminated quote")?;
        let tool = self.tools.iter().find(|tool| tool.0 == arguments[0]);
        let (_, tool_arguments) =
            tool.with_context(|| format!("{} is not installed", arguments[0]))?;
        Ok([tool_arguments, &arguments[1..]].concat())
    }
}

pub(crate) fn print_heading(title: &str, columns: &[&str]) {
    println!("\n## {title}\n");
    print_row(columns);
    println!("{}|", "|---".repeat(columns.len()));
}

pub(crate) fn print_row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}
