//! Saves the latest hypothesis to disk while a live system is being learned.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use automata_core::{Machine, Observer, Progress, Step};
use automata_view::Options;

use crate::observer::CliObserver;
use crate::output::OutputFiles;
use crate::{console, model_file};

/// The interval between two saves, as a multiple of the previous save's duration. It limits the
/// overhead to about 2%.
const SAVE_INTERVAL_FACTOR: u32 = 50;

/// A [`CliObserver`] that also saves each hypothesis beside the first `-o`, as `NAME.partial.dot`
/// or `.json`. It never writes `-o` itself, which may contain a finished model.
pub(super) struct CheckpointWriter {
    pub(super) observer: CliObserver,
    pub(super) latest_hypothesis: Option<Machine>,
    path: Option<PathBuf>,
    /// The first `-o`, whose permissions the checkpoint inherits.
    model_path: Option<PathBuf>,
    has_unsaved_changes: bool,
    next_save_time: Instant,
}

/// The first of `NAME.partial.dot`, `NAME.partial-2.dot`, … that is absent or holds the hypothesis
/// of an unfinished run. Any other file there belongs to the user.
pub(super) fn build_checkpoint_path(output: &Path) -> PathBuf {
    let is_json = output
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let extension = if is_json { "json" } else { "dot" };
    let mut path = output.with_extension(format!("partial.{extension}"));
    let mut number = 1;
    while path.symlink_metadata().is_ok() && !is_saved_hypothesis(&path) {
        number += 1;
        path = output.with_extension(format!("partial-{number}.{extension}"));
    }
    path
}

fn is_saved_hypothesis(path: &Path) -> bool {
    path.is_file()
        && model_file::load_model(path, None).is_ok_and(|model| lstar::is_unfinished_model(&model))
}

impl CheckpointWriter {
    pub(super) fn new(
        observer: CliObserver,
        path: Option<PathBuf>,
        model_path: Option<PathBuf>,
    ) -> CheckpointWriter {
        CheckpointWriter {
            observer,
            latest_hypothesis: None,
            path,
            model_path,
            has_unsaved_changes: false,
            next_save_time: Instant::now(),
        }
    }

    /// Saves the latest hypothesis immediately, and returns the path if a file was written.
    pub(super) fn save_checkpoint(&mut self) -> Result<Option<&Path>> {
        let (Some(machine), Some(path)) = (&self.latest_hypothesis, &self.path) else {
            return Ok(None);
        };
        let start = Instant::now();
        self.has_unsaved_changes = false;
        let mut outputs = OutputFiles::new(
            std::slice::from_ref(path),
            model_file::EXTENSIONS,
            &[] as &[&Path],
        )?;
        if let Some(model_path) = &self.model_path {
            outputs.inherit_permissions(model_path);
        }
        model_file::save_model(
            &lstar::build_unfinished_model(machine),
            &outputs,
            &Options::default(),
        )?;
        self.next_save_time = Instant::now() + start.elapsed() * SAVE_INTERVAL_FACTOR;
        Ok(Some(path))
    }

    /// Removes the checkpoint file, after the final model has been written.
    pub(super) fn remove_checkpoint(&mut self) {
        if let Some(path) = self
            .path
            .take()
            .filter(|_| self.latest_hypothesis.is_some())
        {
            // The file may not exist.
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Observer for CheckpointWriter {
    fn is_step_reporting_enabled(&self) -> bool {
        self.observer.is_step_reporting_enabled()
    }

    fn on_step(&mut self, step: &Step) {
        self.observer.on_step(step);
    }

    fn on_progress(&mut self, progress: Progress) {
        self.observer.on_progress(progress);
        if self.has_unsaved_changes
            && Instant::now() >= self.next_save_time
            && let Err(error) = self.save_checkpoint()
        {
            self.path = None;
            self.on_message(&format!("warning: {error:#}"));
        }
    }

    fn on_message(&mut self, message: &str) {
        self.observer.clear_progress();
        console::print_note(message);
    }

    fn on_checkpoint(&mut self, machine: &Machine) {
        self.latest_hypothesis = Some(machine.clone());
        self.has_unsaved_changes = self.path.is_some();
    }

    fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }
}
