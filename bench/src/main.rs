//! Benchmarks statelearn against the configured peer tools, and prints Markdown tables.
//!
//! ```sh
//! cargo build --release --bin statelearn --example bench
//! target/release/examples/bench run speed --data DATA --python venv/bin/python
//! ```
//!
//! It needs Linux, with GNU `time`. `docs/benchmarks.md` describes the method and the data
//! directory.

mod adapter;
mod harness;
mod inputs;
mod library;
mod measure;
mod suites;
mod tools;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use harness::Harness;
use suites::{SUITES, Suite};

#[derive(Parser)]
#[command(about)]
enum Command {
    /// Run suites, or single cases of them
    Run(RunFlags),
    /// List the suites and their cases
    List,
    /// Time one task through the library
    #[command(subcommand, hide = true)]
    Library(library::LibraryTask),
    /// Simulate a model as a slow or faulty system
    #[command(hide = true)]
    Adapter(adapter::Adapter),
}

#[derive(clap::Args)]
struct RunFlags {
    /// Names of suites or cases, as `list` shows them
    #[arg(required = true)]
    names: Vec<String>,
    /// The directory that contains `logs`, `models` and `stamina`
    #[arg(long)]
    data: Option<PathBuf>,
    /// A table of the peers' query costs, with the columns `model` and `learnlib_best`
    #[arg(long)]
    costs: Option<PathBuf>,
    /// The random seed of the generated inputs
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    tools: tools::ToolLocations,
    #[command(flatten)]
    limits: measure::RunLimits,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Run(flags) => flags.run_selected_suites(),
        Command::List => {
            for suite in SUITES {
                let cases: Vec<&str> = suite.cases.iter().map(|case| case.0).collect();
                println!("{}: {}", suite.name, cases.join(" "));
            }
            Ok(())
        }
        Command::Library(task) => task.run_task(),
        Command::Adapter(adapter) => adapter.serve_model(),
    }
}

impl RunFlags {
    fn run_selected_suites(&self) -> Result<()> {
        for name in &self.names {
            let contains_name =
                |suite: &Suite| suite.name == name || suite.cases.iter().any(|c| c.0 == name);
            ensure!(
                SUITES.iter().any(contains_name),
                "no suite or case is named {name}; see `bench list`"
            );
        }
        let links = [("data", &self.data), ("costs.tsv", &self.costs)];
        let mut harness = Harness::new(&self.tools, &links, self.limits)?;
        let mut failure_count = 0;
        for suite in SUITES {
            failure_count += self.run_suite(suite, &mut harness);
        }
        ensure!(failure_count == 0, "{failure_count} cases failed");
        Ok(())
    }

    /// Runs the named cases of a suite, and counts those that fail.
    fn run_suite(&self, suite: &Suite, harness: &mut Harness) -> usize {
        let is_named = |name| self.names.iter().any(|named| named == name);
        let is_selected = |case: &&suites::Case| is_named(suite.name) || is_named(case.0);
        let mut failure_count = 0;
        for (index, (name, case)) in suite.cases.iter().filter(is_selected).enumerate() {
            if index == 0 {
                harness::print_heading(suite.name, suite.columns);
            }
            harness.reseed_rng(self.seed);
            if let Err(error) = case(harness) {
                eprintln!("{name}: {error:#}");
                failure_count += 1;
            }
        }
        failure_count
    }
}
