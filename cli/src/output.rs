//! The `-o` output files, whose writing defers the exit on an interrupt.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use automata_core::files;

use crate::interrupt;

/// Wraps [`files::OutputFiles`] with the process's signal handling.
pub(crate) struct OutputFiles(files::OutputFiles);

impl OutputFiles {
    pub(crate) fn new(
        paths: &[PathBuf],
        extensions: &[&'static str],
        inputs: &[impl AsRef<Path>],
    ) -> Result<OutputFiles> {
        Ok(OutputFiles(files::OutputFiles::new(
            paths, extensions, inputs,
        )?))
    }

    pub(crate) fn inherit_permissions(&mut self, source: &Path) {
        self.0.inherit_permissions(source);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn write_atomically(
        &self,
        write_content: impl FnMut(&str, &mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        if !self.is_empty() {
            // Exiting now would leave temporary files behind.
            interrupt::defer_exit();
        }
        Ok(self.0.write_atomically(write_content)?)
    }
}
