//! The flags that name properties, which `verify` and `probe` share.

use std::path::PathBuf;

use anyhow::Result;
use automata_core::analysis::properties::{LoadedProperties, OutputSplitting, PropertySources};

use crate::console;

#[derive(clap::Args)]
#[command(next_help_heading = "Properties")]
pub(crate) struct PropertyFlags {
    /// A temporal formula that every run must satisfy (may be repeated)
    #[arg(long, value_name = "FORMULA")]
    property: Vec<String>,
    /// A file with one `name: formula` on each line (may be repeated)
    #[arg(long, value_name = "FILE")]
    properties: Vec<PathBuf>,
    /// An SMBugFinder bug pattern (.dot) or catalogue (patterns.xml) (may be repeated)
    #[arg(long, value_name = "FILE")]
    pattern: Vec<PathBuf>,
    /// Split each output into parts at this text, for patterns
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    output_separator: Option<String>,
    /// The output part that stands for no reply, which patterns do not read
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    empty_output: Option<String>,
}

impl PropertyFlags {
    /// Loads the properties, and prints a note for each catalogue entry that is skipped.
    pub(crate) fn load_properties(&self) -> Result<LoadedProperties> {
        let sources = PropertySources {
            formulas: self.property.clone(),
            formula_files: self.properties.clone(),
            pattern_files: self.pattern.clone(),
            splitting: OutputSplitting {
                separator: self.output_separator.clone(),
                empty_output: self.empty_output.clone(),
            },
        };
        let loaded = sources.load_properties()?;
        for note in &loaded.notes {
            console::print_note(&format!("note: {note}"));
        }
        Ok(loaded)
    }
}
