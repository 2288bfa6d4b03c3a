//! Serves a Mealy model over the line protocol, with configurable latency and output errors.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use std::{process, thread};

use anyhow::{Context, Result};
use automata_core::{Model, StateId, Symbol};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

#[derive(clap::Args)]
pub(crate) struct Adapter {
    model: PathBuf,
    /// The fraction of outputs that are replaced by an incorrect one
    #[arg(long = "wrong", default_value_t = 0.0)]
    error_rate: f64,
    /// The latency of each step, in microseconds
    #[arg(long, default_value_t = 0)]
    microseconds: u64,
    /// A file to which each received line is appended, across restarts
    #[arg(long)]
    log: Option<PathBuf>,
}

impl Adapter {
    pub(crate) fn serve_model(&self) -> Result<()> {
        let machine = Model::parse(&fs::read_to_string(&self.model)?, None)?.machine;
        let open = |path| OpenOptions::new().create(true).append(true).open(path);
        let mut log = self.log.as_ref().map(open).transpose()?;
        // Seeded by the process id, so that a restarted adapter does not repeat its faults.
        let mut rng = Pcg64::seed_from_u64(process::id().into());
        let output_count = machine.get_outputs().len() as u32;
        let mut state = StateId::START;
        for line in io::stdin().lines() {
            let line = line?;
            if let Some(file) = &mut log {
                file.write_all(format!("{line}\n").as_bytes())?;
            }
            let mut reply = "ok";
            if line == "reset" {
                state = StateId::START;
            } else {
                let input = machine.get_inputs().get_symbol(&line);
                let transition = input.and_then(|input| machine.get_transition(state, input));
                let mut transition =
                    transition.with_context(|| format!("no transition on {line}"))?;
                if rng.random_bool(self.error_rate) {
                    transition.output = Symbol(
                        (transition.output.0 + rng.random_range(1..output_count)) % output_count,
                    );
                }
                thread::sleep(Duration::from_micros(self.microseconds));
                (state, reply) = (
                    transition.target,
                    machine.get_outputs().get_name(transition.output),
                );
            }
            io::stdout().write_all(format!("{reply}\n").as_bytes())?;
        }
        Ok(())
    }
}
