//! The statelearn side of the tasks that the peers' drivers time in-process, with the same
//! arguments.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use automata_core::{Kind, Machine, Model};
use lstar::{Config, Method};
use serde_json::json;

/// A task is repeated for this many seconds, as it is in the warmed-up JVM.
const REPEAT_SECONDS: f64 = 1.0;

#[derive(clap::Subcommand)]
pub(crate) enum LibraryTask {
    Load { model: PathBuf },
    Minimize { model: PathBuf },
    Equivalence { left: PathBuf, right: PathBuf },
    Lstar(LearningTarget),
    LstarRs(LearningTarget),
    Kv(LearningTarget),
    Lsharp(LearningTarget),
}

#[derive(clap::Args)]
pub(crate) struct LearningTarget {
    kind: Kind,
    model: PathBuf,
}

impl LearningTarget {
    fn time_learning(&self, method: Method) -> Result<()> {
        let machine = Model::parse(&fs::read_to_string(&self.model)?, Some(self.kind))?.machine;
        let config = Config {
            method,
            ..Config::default()
        };
        print_fastest_time(|| {
            Ok(
                lstar::learn(lstar::Target::from_model(&machine), &config, &mut ())?
                    .machine
                    .state_count(),
            )
        })
    }
}

impl LibraryTask {
    pub(crate) fn run_task(&self) -> Result<()> {
        match self {
            LibraryTask::Lstar(target) => target.time_learning(Method::LStar),
            LibraryTask::LstarRs(target) => target.time_learning(Method::RivestSchapire),
            LibraryTask::Kv(target) => target.time_learning(Method::KearnsVazirani),
            LibraryTask::Lsharp(target) => target.time_learning(Method::LSharp),
            LibraryTask::Load { model } => {
                print_fastest_time(|| Ok(load_machine(model)?.state_count()))
            }
            LibraryTask::Minimize { model } => {
                let machine = load_machine(model)?;
                print_fastest_time(|| Ok(machine.minimized().state_count()))
            }
            LibraryTask::Equivalence { left, right } => {
                let (left, right) = (load_machine(left)?, load_machine(right)?);
                print_fastest_time(|| {
                    Ok(left.difference(&right)?.map_or(left.state_count(), |_| 0))
                })
            }
        }
    }
}

fn load_machine(path: &Path) -> Result<Machine> {
    Ok(Model::parse(&fs::read_to_string(path)?, None)?.machine)
}

/// Prints the time of the fastest repetition, and the state count that `task` returns.
fn print_fastest_time(task: impl Fn() -> Result<usize>) -> Result<()> {
    let overall_start = Instant::now();
    let (mut seconds, mut state_count) = (f64::MAX, 0);
    while overall_start.elapsed().as_secs_f64() < REPEAT_SECONDS {
        let start = Instant::now();
        state_count = task()?;
        seconds = seconds.min(start.elapsed().as_secs_f64());
    }
    println!("{}", json!({ "states": state_count, "seconds": seconds }));
    Ok(())
}
