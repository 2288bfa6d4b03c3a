//! The CLI's observer: a progress line, the explanation, and Ctrl-C.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use automata_core::steps::Introduction;
use automata_core::{Model, Observer, Progress, Step};
use automata_view::{Options, Replay};
use indicatif::ProgressBar;

use crate::arguments::GlobalFlags;
use crate::interrupt;
use crate::output::OutputFiles;

/// The delay before the progress line first appears, so that short runs show none.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// The `--explain` flag.
#[derive(clap::Args)]
pub(crate) struct ExplainFlag {
    /// Print every step of the learner, or write a page that replays them
    #[arg(long, value_name = "FILE.html", num_args = 0..=1, require_equals = true)]
    explain: Option<Option<PathBuf>>,
}

impl ExplainFlag {
    pub(crate) fn is_set(&self) -> bool {
        self.explain.is_some()
    }

    /// Returns the replay page to write, if any, validated against the command's other `outputs`
    /// and its `inputs`.
    pub(crate) fn resolve_replay_output(
        &self,
        outputs: &[PathBuf],
        inputs: &[impl AsRef<Path>],
    ) -> Result<OutputFiles> {
        let replay_output = self.explain.as_ref().map_or(&[][..], Option::as_slice);
        ensure!(
            !replay_output.iter().any(|path| outputs.contains(path)),
            "--explain and -o name the same file; choose another name for one"
        );
        OutputFiles::new(replay_output, &["html"], inputs)
    }
}

pub(crate) struct CliObserver {
    /// `None` if standard error is not a terminal, or progress is disabled.
    next_redraw: Option<Instant>,
    progress_bar: Option<ProgressBar>,
    /// The destination of the text explanation. It becomes `None` after a write error.
    explanation_writer: Option<Box<dyn Write + Send + Sync>>,
    replay: Option<Replay>,
}

impl CliObserver {
    /// Shows progress only.
    pub(crate) fn new() -> CliObserver {
        CliObserver {
            next_redraw: io::stderr()
                .is_terminal()
                .then(|| Instant::now() + PROGRESS_DELAY),
            progress_bar: None,
            explanation_writer: None,
            replay: None,
        }
    }

    /// Only forwards Ctrl-C, for commands whose output would interleave with a progress line.
    pub(crate) fn without_progress() -> CliObserver {
        let mut observer = CliObserver::new();
        observer.next_redraw = None;
        observer
    }

    /// Shows progress, or the explanation if `--explain` is set.
    pub(crate) fn with_explanation(flag: &ExplainFlag, global_flags: &GlobalFlags) -> CliObserver {
        let mut observer = CliObserver::new();
        if flag.explain == Some(None) {
            observer.next_redraw = None;
            // With `--json`, standard output must contain exactly one object.
            observer.explanation_writer = Some(if global_flags.json {
                Box::new(io::stderr())
            } else {
                Box::new(io::stdout())
            });
        }
        observer.replay = matches!(flag.explain, Some(Some(_))).then(Replay::default);
        observer
    }

    /// Writes the replay, which ends with `learned`, to `replay_output`.
    pub(crate) fn save_replay(
        &mut self,
        replay_output: &OutputFiles,
        build_introduction: impl FnOnce() -> Introduction,
        learned: &Model,
        render_options: &Options,
    ) -> Result<()> {
        let Some(replay) = &mut self.replay else {
            return Ok(());
        };
        replay.set_introduction(build_introduction());
        replay_output.write_atomically(|_, out| {
            Ok(out.write_all(replay.to_html(learned, render_options)?.as_bytes())?)
        })
    }

    /// Removes the progress line, so that something else can be printed.
    pub(crate) fn clear_progress(&mut self) {
        if let Some(bar) = self.progress_bar.take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for CliObserver {
    fn drop(&mut self) {
        self.clear_progress();
    }
}

impl Observer for CliObserver {
    fn is_step_reporting_enabled(&self) -> bool {
        self.explanation_writer.is_some()
            || self
                .replay
                .as_ref()
                .is_some_and(Replay::is_step_reporting_enabled)
    }

    fn on_step(&mut self, step: &Step) {
        if let Some(replay) = &mut self.replay {
            return replay.on_step(step);
        }
        let text = step.to_string();
        self.explanation_writer
            .take_if(|out| out.write_all(text.as_bytes()).is_err());
    }

    fn on_progress(&mut self, progress: Progress) {
        if self
            .next_redraw
            .is_some_and(|redraw_time| Instant::now() >= redraw_time)
        {
            self.next_redraw = Some(Instant::now() + REDRAW_INTERVAL);
            let bar = self
                .progress_bar
                .get_or_insert_with(ProgressBar::new_spinner);
            bar.set_message(progress.to_string());
            bar.tick();
        }
    }

    fn is_cancelled(&self) -> bool {
        interrupt::is_requested()
    }
}
