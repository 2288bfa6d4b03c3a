//! Reads the words of `--examples`.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use automata_core::text::quote_name;
use trace_io::{Reader, Registry, Source};

use crate::{model_file, reading};

/// A word, after its `file:line`.
type LocatedWord = (String, Vec<String>);

/// Reads the words in the file at `path`, whose events must all be in `inputs`.
pub(super) fn read_examples(
    path: &Path,
    inputs: &[String],
    registry: &Registry,
) -> Result<Vec<Vec<String>>> {
    let words = match read_character_words(path, inputs, registry)? {
        Some(words) => words,
        None => {
            let (sample, report) = Reader::new()
                .with_registry(registry)
                .sample([Source::path(path)])?;
            reading::print_warnings(&report);
            let names = &sample.names;
            let words = sample.traces().map(|trace| {
                (
                    names.format_location(trace.origin),
                    names.events.spell(trace.events),
                )
            });
            words.collect()
        }
    };
    ensure!(
        !words.is_empty(),
        "{}: the file has no examples",
        path.display()
    );
    for (location, word) in &words {
        if let Some(name) = word.iter().find(|name| !inputs.contains(name)) {
            bail!("{location}: {} is not one of the inputs", quote_name(name));
        }
    }
    Ok(words.into_iter().map(|(_, word)| word).collect())
}

/// Reads each line as a word of characters, with its location. Returns `None` for a trace file:
/// if an input is not one character, the extension is that of a trace format, or the text has a
/// space or a brace that is not an input.
fn read_character_words(
    path: &Path,
    inputs: &[String],
    registry: &Registry,
) -> Result<Option<Vec<LocatedWord>>> {
    let extension = path
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let is_trace_file = registry
        .iter_formats()
        .any(|format| format.extensions().contains(&&*extension))
        || matches!(&*extension, "gz" | "zst");
    if is_trace_file || inputs.iter().any(|name| name.chars().count() != 1) {
        return Ok(None);
    }
    let text = model_file::read_text(path)?;
    let is_syntax =
        |syntax: &&str| text.contains(syntax) && !inputs.iter().any(|name| name == syntax);
    let has_outer_padding_only = text.lines().all(|line| !line.trim().contains([' ', '{']));
    if [" ", "{"].iter().any(is_syntax) && !has_outer_padding_only {
        return Ok(None);
    }
    let is_padding =
        |character: char| character.is_whitespace() && !inputs.contains(&character.to_string());
    let words = (1..).zip(text.lines()).map(|(line_number, line)| {
        let word = line
            .trim_matches(is_padding)
            .chars()
            .map(String::from)
            .collect();
        (format!("{}:{line_number}", path.display()), word)
    });
    Ok(Some(words.collect()))
}
