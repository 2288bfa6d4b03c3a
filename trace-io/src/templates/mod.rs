//! Log templates: the event behind `Invalid user bob from 10.0.0.7` is `Invalid user <*> from <#>`.
//!
//! A line's *shape* is its message with the header dropped and the evident values masked. Mining
//! decides, from all shapes, which further words are parameters. A separate step then marks the
//! wildcards that hold outcomes. It changes event names, but not which lines a template matches.

mod cache;
mod compound_values;
mod corpus;
mod file;
mod header;
mod keywords;
mod lexer;
mod matcher;
mod message;
mod miner;
mod outcomes;
mod parsed;
mod resolver;
mod signature;
mod template;

use automata_core::NamingVersion;

use crate::text::secrets::mask_secrets;
pub(crate) use cache::Resolution;
pub use file::read_templates;
use lexer::TokenKind;
use matcher::TemplateMatcher;
pub(crate) use message::LogMessage;
use message::SECRET_MASK;
use parsed::{ParsedMessage, list_fields};
pub(crate) use resolver::MessageResolver;
pub(crate) use signature::{Signature, SignatureBuffer};
use template::Template;

/// An ordered list of templates. Each is a pattern, or a name, a tab and a pattern.
pub(crate) struct TemplateSet {
    entries: Vec<String>,
    templates: Vec<Template>,
    matcher: TemplateMatcher,
    masked: String,
    parsed: ParsedMessage,
}

impl TemplateSet {
    pub(crate) fn new(entries: Vec<String>) -> Self {
        let templates: Vec<_> = entries
            .iter()
            .map(|template| Template::parse(template))
            .collect();
        Self {
            matcher: TemplateMatcher::new(
                templates.iter().map(|template| template.pattern.as_str()),
            ),
            entries,
            templates,
            masked: String::new(),
            parsed: ParsedMessage::default(),
        }
    }

    fn iter_patterns(&self) -> impl Iterator<Item = &str> {
        self.templates
            .iter()
            .map(|template| template.pattern.as_str())
    }

    pub(crate) fn parse_message(&mut self, message: &LogMessage<'_>) -> &ParsedMessage {
        let mut masked = std::mem::take(&mut self.masked);
        let source_file = message.write_masked(&mut masked);
        // The templates of a version-1 model may contain secrets, and must still match.
        let is_matched =
            message.version == NamingVersion::V1 && self.parse_text(&masked, message, source_file);
        if !is_matched {
            self.parse_text(&mask_secrets(&masked, SECRET_MASK), message, source_file);
        }
        self.masked = masked;
        &self.parsed
    }

    /// Fills `self.parsed` from the masked `text` of `message`. Returns whether a template matches.
    fn parse_text(
        &mut self,
        text: &str,
        message: &LogMessage<'_>,
        source_file: Option<&str>,
    ) -> bool {
        let parsed = &mut self.parsed;
        let mut tokens = lexer::tokenize_message(text);
        if message.version != NamingVersion::V1 {
            compound_values::merge_compound_values(&mut tokens);
        }
        let logger = header::strip_header(&mut tokens, message.is_syslog, message.version);
        parsed.prefix.clear();
        for part in [message.service, source_file, logger.as_deref()] {
            parsed
                .prefix
                .extend(part.into_iter().flat_map(|template| [template, ": "]));
        }
        message.write_outcomes(&mut parsed.suffix);
        let index = self.matcher.find_first_match(&tokens).or_else(|| {
            lexer::write_shape(&tokens, &mut parsed.shape);
            // Templates are mined from shapes, and in rare lines masking changes the boundaries of
            // a word.
            (!self.entries.is_empty()).then(|| {
                self.matcher
                    .find_first_match(&lexer::tokenize_message(&parsed.shape))
            })?
        });
        parsed.name.clear();
        parsed.fields.clear();
        if let Some(index) = index {
            let get_value = |item_index| {
                let item = outcomes::split_items(&tokens).nth(item_index)?;
                Some(outcomes::get_field_value(&tokens, item))
            };
            self.templates[index].write_name(&parsed.prefix, get_value, &mut parsed.name);
        } else {
            parsed.name.extend([&*parsed.prefix, &*parsed.shape]);
            if message.version != NamingVersion::V1 {
                (parsed.fields).extend(list_fields(&tokens, |_, atom| {
                    atom.kind == TokenKind::Value
                }));
            }
        }
        parsed.name.push_str(&parsed.suffix);
        parsed.has_template = index.is_some();
        parsed.has_template
    }
}
