//! The records of a journal, and their encoding as lines.

use std::borrow::Cow;
use std::path::Path;

use automata_core::Kind;
use serde::{Deserialize, Serialize};

use crate::{Error, JournalError};

pub(super) const MAGIC: &str = "statelearn journal ";

/// The format version of a journal. In version 2 the runs are samples of a stochastic system, which
/// a reader of version 1 would take for conflicts.
pub(super) fn select_version(is_stochastic: bool) -> u64 {
    if is_stochastic { 2 } else { 1 }
}

pub(super) type NameList<'a> = Vec<Cow<'a, str>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Record<'a> {
    /// The kind and inputs of the system. Each run writes this record first.
    System { kind: Kind, inputs: NameList<'a> },
    /// The inputs after one reset, and their outputs. Those of a DFA or a Moore machine begin with
    /// the start state's.
    Run {
        inputs: NameList<'a>,
        outputs: NameList<'a>,
        symbols: u64,
        resets: u64,
    },
    /// A DFA's verdict on a whole word, without those on its prefixes. It overrides earlier ones.
    Verdict {
        inputs: NameList<'a>,
        accepted: bool,
    },
    /// The last output on this word as decided by a majority vote. It overrides earlier records.
    Correction {
        inputs: NameList<'a>,
        output: Cow<'a, str>,
    },
    /// The run finished.
    Finished,
}

impl Record<'_> {
    pub(super) fn encode_line(&self, line: &mut Vec<u8>) -> std::io::Result<()> {
        let start = line.len();
        line.extend_from_slice(b"00000000 ");
        serde_json::to_writer(&mut *line, self)?;
        let checksum = format!("{:08x}", crc32fast::hash(&line[start + 9..]));
        line[start..start + 8].copy_from_slice(checksum.as_bytes());
        line.push(b'\n');
        Ok(())
    }

    pub(super) fn decode_line(line: &[u8]) -> Option<Self> {
        let (checksum, json) = line.trim_ascii_end().split_at_checked(9)?;
        let checksum = u32::from_str_radix(str::from_utf8(&checksum[..8]).ok()?, 16).ok()?;
        (checksum == crc32fast::hash(json)).then(|| serde_json::from_slice(json).ok())?
    }
}

pub(super) fn build_journal_error(path: &Path, cause: impl Into<JournalError>) -> Error {
    Error::Journal {
        path: path.to_owned(),
        cause: cause.into(),
    }
}
