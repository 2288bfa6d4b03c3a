//! A journal as traces, for passive learning.

use std::convert::Infallible;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use automata_core::{Alphabet, Kind, Label, Origin, Sample, Symbol, Trace};

use super::read::{JournalContents, is_journal};
use super::record::build_journal_error;
use crate::Error;

/// Opens `path` if it is a journal. Peeking would consume a pipe, so only regular files are
/// considered.
pub fn open_journal(path: &Path) -> Option<BufReader<File>> {
    let mut file = BufReader::new(File::open(path.is_file().then_some(path)?).ok()?);
    is_journal(file.fill_buf().ok()?).then_some(file)
}

/// Adds the queries in a journal to `sample`, and returns the number of corrupt records skipped.
///
/// Outvoted outputs are omitted. A Mealy or Moore machine gives input/output traces, and a DFA
/// gives labelled words. A stochastic system gives one input/output trace for each run. `path` is
/// used only in errors and as the traces' origin.
pub fn read_journal(
    reader: impl BufRead,
    path: &Path,
    sample: &mut Sample,
) -> Result<usize, Error> {
    let (mut kind, mut inputs, mut outputs) = (None, Alphabet::new(), Alphabet::new());
    let contents = JournalContents::parse_records(reader, &mut kind, &mut inputs, &mut outputs)
        .map_err(|cause| build_journal_error(path, cause))?;
    let origin = Origin {
        file: sample.names.files.len() as u32,
        line: 1,
    };
    sample.names.files.push(path.display().to_string());
    let inputs = inputs.intern_into(&mut sample.names.events);
    let outputs = match kind {
        Some(Kind::Dfa) if contents.sampled_runs.is_none() => Vec::new(),
        _ => outputs.intern_into(&mut sample.names.outputs),
    };
    for run in contents.sampled_runs.iter().flatten() {
        let events: Vec<Symbol> = run.inputs.iter().map(|&input| inputs[input]).collect();
        let observed = run.outputs[1..]
            .iter()
            .map(|&output| outputs[output as usize]);
        sample.add_trace(Trace {
            origin,
            outputs: &observed.collect::<Vec<_>>(),
            ..Trace::new(&events, Label::Positive)
        });
    }
    if contents.sampled_runs.is_some() {
        return Ok(contents.corrupt_record_count);
    }
    for (word, &is_accepted) in &contents.verdicts {
        let events: Vec<Symbol> = word.iter().map(|&input| inputs[input]).collect();
        sample.add_trace(Trace {
            origin,
            ..Trace::new(&events, Label::from(is_accepted))
        });
    }
    let mut previous: Option<Vec<Symbol>> = None;
    let Ok(()) = contents.tree.for_each_run(|word, observed| {
        let events: Vec<Symbol> = word.iter().map(|&input| inputs[input]).collect();
        if kind == Some(Kind::Dfa) {
            // Runs are visited depth first, so the prefixes shared with the previous run are
            // already in `sample`.
            let common_prefix_length = |previous_events: &Vec<_>| {
                previous_events
                    .iter()
                    .zip(&events)
                    .take_while(|(a, b)| a == b)
                    .count()
            };
            for length in previous.as_ref().map_or(0, |previous_events| {
                common_prefix_length(previous_events) + 1
            })..observed.len()
            {
                sample.add_trace(Trace {
                    origin,
                    ..Trace::new(&events[..length], Label::from(observed[length] == 1))
                });
            }
            previous = Some(events);
        } else {
            let observed = observed[usize::from(kind == Some(Kind::Mealy))..].iter();
            let observed: Vec<Symbol> = observed.map(|&output| outputs[output as usize]).collect();
            sample.add_trace(Trace {
                origin,
                outputs: &observed,
                ..Trace::new(&events, Label::Positive)
            });
        }
        Ok::<(), Infallible>(())
    });
    Ok(contents.corrupt_record_count)
}
