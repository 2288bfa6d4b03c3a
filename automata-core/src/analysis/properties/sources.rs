//! Loads properties from formulas, formula files, pattern files and pattern catalogues.

use std::path::{Path, PathBuf};

use super::catalogue::parse_catalogue;
use super::error::PropertyError;
use super::pattern::OutputSplitting;
use super::property::Property;
use crate::files::{FileError, read_text};

/// A failure to load properties.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// A file is unreadable.
    #[error(transparent)]
    File(#[from] FileError),
    /// A formula, a pattern or a catalogue is malformed.
    #[error(transparent)]
    Property(#[from] PropertyError),
}

/// The definitions of a list of properties.
#[derive(Clone, Debug, Default)]
pub struct PropertySources {
    /// Formulas, each of which is also its own name.
    pub formulas: Vec<String>,
    /// Files with one `name: formula` on each line.
    pub formula_files: Vec<PathBuf>,
    /// DOT patterns and XML catalogues.
    pub pattern_files: Vec<PathBuf>,
    /// How the patterns divide outputs.
    pub splitting: OutputSplitting,
}

/// The result of [`PropertySources::load_properties`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoadedProperties {
    /// The properties, in the order of the fields of [`PropertySources`].
    pub properties: Vec<Property>,
    /// One note for each catalogue entry that was skipped.
    pub notes: Vec<String>,
    /// Every file that was read.
    pub paths: Vec<PathBuf>,
}

impl PropertySources {
    /// Reads and parses every source. A file that defines no property is an error.
    pub fn load_properties(&self) -> Result<LoadedProperties, LoadError> {
        let mut loaded = LoadedProperties::default();
        for text in &self.formulas {
            loaded.properties.push(Property::from_formula(text, text)?);
        }
        for path in &self.formula_files {
            let properties = Property::parse_list(&loaded.read_file(path)?);
            let mut properties = properties.map_err(|error| set_path(error, path))?;
            if properties.is_empty() {
                let error = PropertyError::new("the file has no `name: formula` line");
                return Err(set_path(error, path).into());
            }
            for property in &mut properties {
                property.path = Some(path.clone());
            }
            loaded.properties.append(&mut properties);
        }
        for path in &self.pattern_files {
            let text = loaded.read_file(path)?;
            if text.trim_start().starts_with('<') {
                loaded.load_catalogue(path, &text, &self.splitting)?;
            } else {
                let name = path.file_stem().unwrap_or_default().to_string_lossy();
                let pattern = parse_pattern_file(path, &name, &text, &self.splitting)?;
                loaded.properties.push(pattern);
            }
        }
        Ok(loaded)
    }
}

impl LoadedProperties {
    fn read_file(&mut self, path: &Path) -> Result<String, FileError> {
        self.paths.push(path.to_owned());
        read_text(path)
    }

    fn load_catalogue(
        &mut self,
        path: &Path,
        text: &str,
        splitting: &OutputSplitting,
    ) -> Result<(), LoadError> {
        let catalogue = parse_catalogue(text).map_err(|error| set_path(error, path))?;
        let notes = catalogue.skipped_elements.iter();
        let notes = notes.map(|note| format!("{}: skipped {note}", path.display()));
        self.notes.extend(notes);
        for entry in catalogue.entries {
            let pattern_path = path.parent().unwrap_or(path).join(entry.file_name);
            let dot = self.read_file(&pattern_path)?;
            let mut pattern = parse_pattern_file(&pattern_path, &entry.name, &dot, splitting)?;
            pattern.description = entry.description;
            self.properties.push(pattern);
        }
        // This is checked last, so that the error names a parametric pattern if there is one.
        if let Some(line) = catalogue.pattern_language_line {
            let cause = "<patternLanguage> makes the patterns parametric, which is not supported";
            return Err(set_path(PropertyError::at_line(line, cause), path).into());
        }
        Ok(())
    }
}

fn set_path(error: PropertyError, path: &Path) -> PropertyError {
    let path = Some(path.to_owned());
    PropertyError { path, ..error }
}

fn parse_pattern_file(
    path: &Path,
    name: &str,
    dot: &str,
    splitting: &OutputSplitting,
) -> Result<Property, PropertyError> {
    let pattern = Property::from_pattern(name, dot, splitting);
    let mut pattern = pattern.map_err(|error| set_path(error, path))?;
    pattern.path = Some(path.to_owned());
    Ok(pattern)
}
