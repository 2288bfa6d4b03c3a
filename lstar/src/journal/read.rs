//! Reading a journal.

use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::path::Path;

use automata_core::{Alphabet, Kind, Observer, text};

use super::record::{MAGIC, NameList, Record, select_version};
use crate::limits::JOURNAL_VERSION;
use crate::structures::observation_tree::{Input, Node, ObservationTree, Output};
use crate::structures::query::QueryRun;
use crate::structures::symbol_table::SymbolTable;
use crate::{Cost, Journal, JournalError};

/// The maximum record length in bytes. A longer line is treated as corrupt, which bounds memory use
/// on a corrupt file.
const MAX_RECORD_BYTES: u64 = 256 << 20;

/// The contents of a journal, with its corrections applied.
pub(crate) struct JournalContents {
    pub(crate) tree: ObservationTree,
    /// The verdicts on whole words, whose prefixes may not have been queried.
    pub(crate) verdicts: BTreeMap<Vec<Input>, bool>,
    /// Every run of a stochastic system, whose `tree` is empty; `None` for other systems.
    pub(crate) sampled_runs: Option<Vec<QueryRun>>,
    pub(crate) cost: Cost,
    /// The number of runs that contradict an earlier one.
    pub(crate) conflict_count: usize,
    /// The number of invalid records, excluding a truncated last line.
    pub(crate) corrupt_record_count: usize,
    pub(crate) is_finished: bool,
    /// Whether the journal has the expected machine kind and no inputs other than the expected
    /// ones.
    pub(crate) is_compatible: bool,
    /// The number of nodes that were recorded before the latest addition of an input.
    pub(crate) inherited_node_count: usize,
    /// The number of inputs of the latest run.
    input_count: usize,
    /// The number of bytes up to the end of the last complete line.
    pub(super) valid_byte_count: u64,
}

impl JournalContents {
    pub(super) fn read_for_target(
        reader: impl BufRead,
        names: &SymbolTable,
    ) -> Result<Self, JournalError> {
        let mut inputs = names.inputs.clone();
        let mut kind = Some(names.kind);
        let mut contents =
            Self::parse_records(reader, &mut kind, &mut inputs, &mut names.lock_outputs())?;
        contents.is_compatible &= inputs.len() == names.inputs.len();
        contents.is_compatible &= contents.valid_byte_count == 0
            || contents.sampled_runs.is_some() == names.is_stochastic;
        contents.record_input_count(names.inputs.len());
        Ok(contents)
    }

    /// Why `journal` may not reuse these contents, whatever the system replies.
    pub(crate) fn find_reason_to_discard(&self, journal: &Journal) -> Option<&'static str> {
        if !self.is_compatible {
            return Some("it records a different machine kind or different inputs");
        }
        (self.is_finished && matches!(journal, Journal::Resume(_)))
            .then_some("its run was finished, and the system may have changed since")
    }

    /// Tells `observer` that a run resumes from these contents of the file at `path`.
    pub(crate) fn report_resumption(&self, path: &Path, observer: &mut dyn Observer) {
        let path = text::escape_control_chars(&path.to_string_lossy()).into_owned();
        if self.corrupt_record_count > 0 {
            let records = text::format_count(self.corrupt_record_count, "damaged record");
            observer.on_message(&format!("{path}: skipped {records}"));
        }
        let cost = text::format_thousands(self.cost.get_total());
        observer.on_message(&format!("resuming from {path}, whose queries cost {cost}"));
    }

    fn record_input_count(&mut self, input_count: usize) {
        if std::mem::replace(&mut self.input_count, input_count) < input_count {
            self.inherited_node_count = self.tree.len();
        }
    }

    /// Reads every record, extending the alphabets, and setting `kind` if it is `None`.
    pub(super) fn parse_records(
        mut reader: impl BufRead,
        kind: &mut Option<Kind>,
        inputs: &mut Alphabet,
        outputs: &mut Alphabet,
    ) -> Result<Self, JournalError> {
        let (version, valid_byte_count) = read_version(&mut reader)?;
        let mut contents = Self {
            tree: ObservationTree::new(),
            verdicts: BTreeMap::new(),
            sampled_runs: (version == select_version(true)).then(Vec::new),
            cost: Cost::default(),
            conflict_count: 0,
            corrupt_record_count: 0,
            is_finished: false,
            is_compatible: true,
            inherited_node_count: 0,
            input_count: usize::MAX,
            valid_byte_count,
        };
        let mut line = Vec::new();
        let mut unterminated_byte_count = 0;
        while contents.is_compatible {
            line.clear();
            let bytes_read = reader
                .by_ref()
                .take(MAX_RECORD_BYTES)
                .read_until(b'\n', &mut line)?;
            if bytes_read == 0 {
                return Ok(contents);
            }
            unterminated_byte_count += bytes_read as u64;
            if line.ends_with(b"\n") {
                contents.valid_byte_count += std::mem::take(&mut unterminated_byte_count);
                let record = Record::decode_line(&line);
                let applied =
                    record.and_then(|record| contents.apply_record(record, kind, inputs, outputs));
                contents.corrupt_record_count += usize::from(applied.is_none());
            }
        }
        contents.valid_byte_count += std::io::copy(&mut reader, &mut std::io::sink())?;
        Ok(contents)
    }

    /// Applies `record`, or returns `None` if it is invalid.
    fn apply_record(
        &mut self,
        record: Record<'_>,
        kind: &mut Option<Kind>,
        input_names: &mut Alphabet,
        output_names: &mut Alphabet,
    ) -> Option<()> {
        let mut intern_word = |names: NameList<'_>| -> Vec<Input> {
            names
                .iter()
                .map(|name| input_names.intern_name(name).as_index())
                .collect()
        };
        let is_dfa = *kind == Some(Kind::Dfa);
        let mut intern_output = |name: &str| match is_dfa {
            true => Some(output_names.get_symbol(name)?.0),
            false => Some(output_names.intern_name(name).0),
        };
        self.is_finished = matches!(record, Record::Finished);
        match record {
            Record::System {
                kind: recorded_kind,
                inputs,
            } => {
                self.is_compatible = *kind.get_or_insert(recorded_kind) == recorded_kind;
                self.record_input_count(intern_word(inputs).len());
                if *kind == Some(Kind::Dfa) {
                    *output_names = Alphabet::new_dfa_outputs();
                }
            }
            Record::Run {
                inputs,
                outputs,
                symbols,
                resets,
            } => {
                let start = ((*kind)? == Kind::Mealy).then_some(Some(0));
                let outputs = start
                    .into_iter()
                    .chain(outputs.iter().map(|name| intern_output(name)));
                let outputs: Vec<Output> = outputs.collect::<Option<_>>()?;
                (outputs.len() == inputs.len() + 1 && !self.tree.is_full()).then_some(())?;
                let inputs = intern_word(inputs);
                let cost = Cost {
                    symbols: symbols.min(1 << 32),
                    resets: resets.min(1 << 32),
                };
                self.cost += cost;
                match &mut self.sampled_runs {
                    Some(runs) => runs.push(QueryRun {
                        inputs,
                        outputs,
                        cost,
                    }),
                    None => {
                        self.conflict_count +=
                            usize::from(self.tree.insert_run(&inputs, &outputs).is_err())
                    }
                }
            }
            Record::Correction {
                inputs,
                output: name,
            } => {
                ((*kind)? != Kind::Mealy || !inputs.is_empty()).then_some(())?;
                let node = self.tree.find_node(Node::ROOT, &intern_word(inputs))?;
                self.tree.correct_output(node, intern_output(&name)?);
            }
            Record::Verdict { inputs, accepted } => {
                is_dfa.then_some(())?;
                self.cost += Cost {
                    symbols: inputs.len() as u64,
                    resets: 1,
                };
                self.verdicts.insert(intern_word(inputs), accepted);
            }
            Record::Finished => {}
        }
        Some(())
    }
}

/// Validates the first line and returns its version and length, or zeros if it is truncated.
fn read_version(reader: &mut impl BufRead) -> Result<(u64, u64), JournalError> {
    let mut line = Vec::new();
    reader.take(64).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n")
        && (1..=JOURNAL_VERSION)
            .any(|version| format!("{MAGIC}{version}").as_bytes().starts_with(&line))
    {
        return Ok((0, 0));
    }
    let digits = line
        .strip_prefix(MAGIC.as_bytes())
        .and_then(|rest| str::from_utf8(rest).ok());
    match digits.and_then(|digits| digits.trim_end().parse().ok()) {
        Some(version @ 1..=JOURNAL_VERSION) if line.ends_with(b"\n") => {
            Ok((version, line.len() as u64))
        }
        Some(version) if version > JOURNAL_VERSION => {
            Err(JournalError::UnsupportedVersion(version))
        }
        _ => Err(JournalError::NotAJournal),
    }
}

/// Whether a file that begins with `header` is a journal, of any version.
pub fn is_journal(header: &[u8]) -> bool {
    header.starts_with(MAGIC.as_bytes())
}
