//! Appending to a journal.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Write};
#[cfg(unix)]
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use automata_core::{Kind, Observer, Symbol, text};

use super::read::JournalContents;
use super::record::{MAGIC, NameList, Record, build_journal_error, select_version};
use crate::structures::observation_tree::Input;
use crate::structures::query::QueryRun;
use crate::structures::symbol_table::SymbolTable;
use crate::{Error, JournalError};

/// The minimum time between syncs to disk. Each record is written to the operating system
/// immediately, and so survives a kill; a shorter interval loses fewer records in a power failure
/// but slows queries.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);
/// A journal holds every reply of the system, so it must be no more accessible than any model.
#[cfg(unix)]
const OWNER_ONLY_MODE: u32 = 0o600;

/// An open journal, locked against other runs.
pub(crate) struct JournalWriter {
    path: PathBuf,
    /// The file, and the time of its last sync to disk.
    file: Mutex<(File, Instant)>,
    /// Written before the next record. It is deferred so that a journal that gets rotated is
    /// unmodified.
    preamble: Mutex<Vec<u8>>,
}

impl JournalWriter {
    /// Opens or creates the file, and returns its contents unless it has no query results.
    pub(crate) fn open(
        path: &Path,
        names: &SymbolTable,
    ) -> Result<(Self, Option<JournalContents>), Error> {
        Self::try_open(path, names).map_err(|cause| build_journal_error(path, cause))
    }

    fn try_open(
        path: &Path,
        names: &SymbolTable,
    ) -> Result<(Self, Option<JournalContents>), JournalError> {
        let mut options = File::options();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        options.mode(OWNER_ONLY_MODE);
        let file = options.open(path)?;
        if !file.metadata()?.is_file() {
            return Err(JournalError::NotAJournal);
        }
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(JournalError::Locked),
            // Some network file systems do not support locks; the journal is then used without one.
            Ok(()) | Err(TryLockError::Error(_)) => {}
        }
        let contents = JournalContents::read_for_target(BufReader::new(&file), names)?;
        // This fails on another user's file and on file systems without modes. Neither is fatal.
        #[cfg(unix)]
        let _ = file.set_permissions(fs::Permissions::from_mode(OWNER_ONLY_MODE));
        // Removes a truncated last record.
        file.set_len(contents.valid_byte_count)?;
        let mut preamble = Vec::new();
        if contents.valid_byte_count == 0 {
            writeln!(preamble, "{MAGIC}{}", select_version(names.is_stochastic))?;
        }
        let inputs = names.inputs.iter_names().map(Into::into).collect();
        Record::System {
            kind: names.kind,
            inputs,
        }
        .encode_line(&mut preamble)?;
        let (file, preamble) = (Mutex::new((file, Instant::now())), Mutex::new(preamble));
        let has_records = !contents.is_compatible || contents.cost.get_total() > 0;
        Ok((
            Self {
                path: path.to_owned(),
                file,
                preamble,
            },
            has_records.then_some(contents),
        ))
    }

    pub(crate) fn append_run(&self, run: &QueryRun, names: &SymbolTable) -> Result<(), Error> {
        let mut line = Vec::with_capacity(1024);
        let encoded = {
            let alphabet = names.lock_outputs();
            let outputs = run.outputs[usize::from(names.kind == Kind::Mealy)..].iter();
            let outputs = outputs
                .map(|&output| alphabet.get_name(Symbol(output)).into())
                .collect();
            let (symbols, resets) = (run.cost.symbols, run.cost.resets);
            Record::Run {
                inputs: resolve_input_names(&run.inputs, names),
                outputs,
                symbols,
                resets,
            }
            .encode_line(&mut line)
        };
        encoded
            .and_then(|()| self.append_line(&line, SYNC_INTERVAL))
            .map_err(|cause| build_journal_error(&self.path, cause))
    }

    pub(crate) fn append_verdict(
        &self,
        word: &[Input],
        accepted: bool,
        names: &SymbolTable,
    ) -> Result<(), Error> {
        let inputs = resolve_input_names(word, names);
        self.append_record(Some(Record::Verdict { inputs, accepted }), SYNC_INTERVAL)
    }

    pub(crate) fn append_correction(
        &self,
        corrected_run: &QueryRun,
        names: &SymbolTable,
    ) -> Result<(), Error> {
        let output = names
            .get_output_name(corrected_run.get_last_output())
            .into();
        let inputs = resolve_input_names(&corrected_run.inputs, names);
        self.append_record(Some(Record::Correction { inputs, output }), Duration::ZERO)
    }

    /// Closes the file. If nothing was ever written to it, it is removed.
    pub(crate) fn close(self, is_finished: bool) -> Result<(), Error> {
        if fs::symlink_metadata(&self.path).is_ok_and(|file| file.len() == 0) {
            return fs::remove_file(&self.path)
                .map_err(|cause| build_journal_error(&self.path, cause));
        }
        self.append_record(None, Duration::ZERO)?;
        // Losing the `Finished` record is harmless, but a kill while it is being synced is not, so
        // it is not synced.
        self.append_record(is_finished.then_some(Record::Finished), Duration::MAX)
    }

    /// Renames the file to the first free `PATH.1`, `PATH.2`, …, starts a new one, and tells
    /// `observer` the `reason`.
    pub(crate) fn rotate_and_report(
        &mut self,
        names: &SymbolTable,
        reason: &str,
        observer: &mut dyn Observer,
    ) -> Result<(), Error> {
        let mut backup_path = self.path.clone();
        for suffix_number in 1u64.. {
            backup_path = self.path.with_added_extension(suffix_number.to_string());
            if fs::symlink_metadata(&backup_path).is_err() {
                break;
            }
        }
        fs::rename(&self.path, &backup_path)
            .map_err(|cause| build_journal_error(&self.path, cause))?;
        *self = Self::open(&self.path, names)?.0;
        let (path, backup_path) = (self.path.display(), backup_path.display());
        let message = format!(
            "starting a new journal: moved the journal {path} to {backup_path}, because {reason}"
        );
        observer.on_message(&text::escape_control_chars(&message));
        Ok(())
    }

    /// Appends `record`, if any, and syncs to disk if `sync_interval` has elapsed since the last
    /// sync.
    fn append_record(
        &self,
        record: Option<Record<'_>>,
        sync_interval: Duration,
    ) -> Result<(), Error> {
        let mut line = Vec::new();
        let encoded = record.map_or(Ok(()), |record| record.encode_line(&mut line));
        encoded
            .and_then(|()| self.append_line(&line, sync_interval))
            .map_err(|cause| build_journal_error(&self.path, cause))
    }

    fn append_line(&self, line: &[u8], sync_interval: Duration) -> io::Result<()> {
        let (file, last_sync) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner);
        if !line.is_empty() {
            let mut preamble = self.preamble.lock().unwrap_or_else(PoisonError::into_inner);
            file.write_all(&std::mem::take(&mut *preamble))?;
            file.write_all(line)?;
        }
        if last_sync.elapsed() >= sync_interval {
            file.sync_data()?;
            *last_sync = Instant::now();
        }
        Ok(())
    }
}

fn resolve_input_names<'a>(word: &[Input], names: &'a SymbolTable) -> NameList<'a> {
    word.iter()
        .map(|&input| names.get_input_name(input).into())
        .collect()
}
