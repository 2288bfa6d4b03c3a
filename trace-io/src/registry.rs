//! Format selection by name, extension and content.

use automata_core::{NamingVersion, Reading};

use crate::formats;
use crate::options::RAW_LOG;
use crate::{Error, Format, options};

/// The available formats. The default contains all built-in formats.
#[derive(Default)]
pub struct Registry {
    custom_formats: Vec<Box<dyn Format>>,
}

impl Registry {
    /// The built-in formats.
    pub const fn new() -> Self {
        Self {
            custom_formats: Vec::new(),
        }
    }

    /// Adds a format, which is tried before those already registered.
    #[must_use]
    pub fn with(mut self, format: impl Format + 'static) -> Self {
        self.custom_formats.push(Box::new(format));
        self
    }

    /// The formats, in the order in which they are tried.
    pub fn iter_formats(&self) -> impl Iterator<Item = &dyn Format> {
        let built_in = formats::BUILT_IN_FORMATS
            .iter()
            .map(|&format| format as &dyn Format);
        self.custom_formats
            .iter()
            .rev()
            .map(|format| &**format as &dyn Format)
            .chain(built_in)
    }

    /// The format with this name, or else with this extension, as `tsv` is one of `csv`.
    pub(crate) fn find_by_name(&self, name: &str) -> Result<&dyn Format, Error> {
        let extension = name.to_lowercase();
        let by_name = self
            .iter_formats()
            .find(|format| format.name().eq_ignore_ascii_case(name));
        by_name
            .or_else(|| self.iter_by_extension(&extension).last())
            .ok_or_else(|| {
                let names: Vec<&str> = self.iter_formats().map(Format::name).collect();
                Error::new(format!(
                    "unknown format `{name}`; --format takes {}",
                    names.join(", ")
                ))
            })
    }

    fn iter_by_extension(&self, extension: &str) -> impl Iterator<Item = &dyn Format> {
        self.iter_formats()
            .filter(move |format| format.extensions().contains(&extension))
    }

    /// The format that the user specified, or else the one detected from the extension or the
    /// content.
    pub(crate) fn select_format(
        &self,
        file: &str,
        head: &str,
        user_options: &Reading,
        saved_options: &Reading,
    ) -> Result<&dyn Format, Error> {
        if let Some(name) = &user_options.format {
            return self.find_by_name(name);
        }
        let options = options::merge_options(user_options, saved_options);
        let recognises = |format: &&dyn Format| format.recognise(head, &options);
        let extension = get_extension(file);
        let detected = (self.iter_by_extension(&extension).find(recognises))
            .or_else(|| self.iter_by_extension(&extension).last())
            .or_else(|| self.iter_formats().find(recognises));
        let is_version_1 = options.naming == Some(NamingVersion::V1);
        let has_pattern = user_options.trace_id.is_some() || !user_options.event.is_empty();
        // Plain text is ambiguous, so the model's saved format is used as a fallback here.
        match (detected, &saved_options.format) {
            (Some(_), _) if formats::matches_saved_log(head, saved_options) => {
                self.find_by_name(RAW_LOG)
            }
            (Some(format), _) => Ok(format),
            (None, _) if has_pattern || !user_options.templates.is_empty() => {
                self.find_by_name(RAW_LOG)
            }
            (None, Some(name)) if !formats::is_always_recognised(name) => self.find_by_name(name),
            (None, _) if formats::has_timestamps(head) => self.find_by_name(RAW_LOG),
            (None, _) if !is_version_1 && formats::has_log_syntax(head) => {
                self.find_by_name(RAW_LOG)
            }
            (None, _) => self.find_by_name(formats::LINES),
        }
    }
}

/// The file extension, ignoring a compression extension.
fn get_extension(file: &str) -> String {
    let file = file.to_lowercase();
    let mut extensions = file.split('.').skip(1).collect::<Vec<_>>();
    extensions.pop_if(|last| matches!(*last, "gz" | "gzip" | "zst" | "zstd"));
    extensions.last().copied().unwrap_or_default().to_owned()
}
