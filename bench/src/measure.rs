//! Runs one command under resource limits, and records its time, peak memory and JSON summary.

use std::fmt;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use serde_json::Value;

/// A command is repeated while another run would keep its total under this many seconds.
const REPEAT_SECONDS: f64 = 1.5;
const MAX_REPEATS: usize = 10;

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct RunLimits {
    /// Stop a run after this many seconds
    #[arg(long, default_value_t = 60.0)]
    pub(crate) seconds: f64,
    /// Limit a run's memory to this many gigabytes
    #[arg(long, default_value_t = 12)]
    pub(crate) gigabytes: u64,
    /// Report CPU time, in steps of 10 ms, instead of wall time; useful on a loaded machine
    #[arg(long)]
    pub(crate) cpu_time: bool,
    /// Whether a run that times out gets SIGINT, so that it can report, instead of SIGKILL.
    #[arg(skip)]
    pub(crate) interrupt: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Measurement {
    pub(crate) seconds: f64,
    pub(crate) peak_megabytes: f64,
    /// Whether the run finished before the timeout. If not, `seconds` is a lower bound.
    pub(crate) is_finished: bool,
    /// The JSON object that the command printed, or null.
    pub(crate) summary: Value,
}

impl Measurement {
    pub(crate) fn get_number(&self, key: &str) -> Result<f64> {
        let value = self.summary[key].as_f64();
        value.with_context(|| format!("the run did not report `{key}`"))
    }

    /// The symbols plus the resets that the run sent to its system.
    pub(crate) fn get_query_cost(&self) -> Result<f64> {
        Ok(self.get_number("symbols")? + self.get_number("resets")?)
    }

    /// Combines sequential runs into one measurement.
    pub(crate) fn sum_runs(runs: &[Self]) -> Self {
        Self {
            seconds: runs.iter().map(|run| run.seconds).sum(),
            peak_megabytes: runs
                .iter()
                .map(|run| run.peak_megabytes)
                .fold(0.0, f64::max),
            is_finished: runs.iter().all(|run| run.is_finished),
            summary: Value::Null,
        }
    }

    pub(crate) fn format_time(&self) -> String {
        match self.seconds {
            seconds if !self.is_finished => format!("over {seconds:.0} s"),
            seconds if seconds >= 10.0 => format!("{seconds:.1} s"),
            seconds if seconds >= 1.0 => format!("{seconds:.2} s"),
            seconds if seconds >= 0.01 => format!("{:.0} ms", seconds * 1e3),
            seconds => format!("{:.1} ms", seconds * 1e3),
        }
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {:.0} MB", self.format_time(), self.peak_megabytes)
    }
}

/// Runs `arguments` once in `working_directory`. A `seconds` key in its summary overrides the
/// measured time.
pub(crate) fn measure_once(
    arguments: &[String],
    working_directory: &Path,
    limits: RunLimits,
) -> Result<Measurement> {
    let mut command = Command::new("time");
    command
        .args(["--quiet", "--format=%M %U %S", "--output=usage", "prlimit"])
        // An address-space limit would stop the JVM, which reserves far more than it uses.
        .arg(format!("--data={}", limits.gigabytes << 30))
        .args(["timeout", "--foreground", "--kill-after=30"])
        .arg(if limits.interrupt { "-sINT" } else { "-sKILL" })
        .arg(limits.seconds.to_string())
        .args(arguments)
        .current_dir(working_directory);
    let start = Instant::now();
    let output = command.output().context("running GNU time")?;
    let wall_seconds = start.elapsed().as_secs_f64();

    let is_finished = wall_seconds < limits.seconds;
    // `check` and `diff` give their verdict as exit code 1; a crashed interpreter prints nothing.
    let has_verdict = output.status.code() == Some(1) && !output.stdout.is_empty();
    if is_finished && !output.status.success() && !has_verdict {
        let (command, message) = (arguments.join(" "), String::from_utf8_lossy(&output.stderr));
        bail!(
            "`{command:.200}` failed ({}): {}",
            output.status,
            message.trim()
        );
    }
    let usage = fs::read_to_string(working_directory.join("usage"))?;
    let usage: Vec<f64> = usage.split_whitespace().flat_map(str::parse).collect();
    let [kilobytes, user, system] = usage[..] else {
        bail!("`time` is not GNU time");
    };
    let external_seconds = if limits.cpu_time {
        user + system
    } else {
        wall_seconds
    };
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(Measurement {
        seconds: summary["seconds"].as_f64().unwrap_or(external_seconds),
        peak_megabytes: kilobytes / 1024.0,
        is_finished,
        summary,
    })
}

/// Returns the fastest of several runs. Only the first has limits, because the wrapper programs
/// take as long as a very small job.
pub(crate) fn measure_fastest(
    arguments: &[String],
    working_directory: &Path,
    limits: RunLimits,
) -> Result<Measurement> {
    let overall_start = Instant::now();
    let mut best = measure_once(arguments, working_directory, limits)?;
    if limits.cpu_time || !best.is_finished || best.summary.get("seconds").is_some() {
        return Ok(best);
    }
    for _ in 0..MAX_REPEATS {
        if overall_start.elapsed().as_secs_f64() + best.seconds > REPEAT_SECONDS {
            break;
        }
        let start = Instant::now();
        let mut command = Command::new(&arguments[0]);
        command.args(&arguments[1..]).current_dir(working_directory);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        best.seconds = best.seconds.min(start.elapsed().as_secs_f64());
    }
    Ok(best)
}
