//! SMBugFinder's `patterns.xml`, which lists pattern files with their names.

use quick_xml::events::Event;

use super::error::{PropertyError, quote_excerpt};

pub(super) struct CatalogueEntry {
    pub(super) name: String,
    pub(super) description: Option<String>,
    /// A path relative to the catalogue's directory.
    pub(super) file_name: String,
}

#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) entries: Vec<CatalogueEntry>,
    /// A description of each skipped element.
    pub(super) skipped_elements: Vec<String>,
    pub(super) pattern_language_line: Option<usize>,
}

/// The root element, an entry of the catalogue, or a field of an entry.
#[derive(Default)]
struct Element {
    tag: String,
    line: usize,
    text: String,
    children: Vec<Element>,
}

/// The depth of the fields. A deeper element contributes only its text.
const MAX_ELEMENT_DEPTH: usize = 3;

impl Element {
    /// Returns the non-empty text of the child `tag`, with its line breaks replaced by spaces.
    fn get_child_text(&self, tag: &str) -> Option<String> {
        let child = self.children.iter().find(|child| child.tag == tag)?;
        let lines: Vec<&str> = child.text.trim().lines().map(str::trim).collect();
        (!lines.is_empty()).then(|| lines.join(" "))
    }

    fn require_child_text(&self, tag: &str) -> Result<String, PropertyError> {
        let cause = format!("<{}> has no <{tag}>", self.tag);
        self.get_child_text(tag)
            .ok_or(PropertyError::at_line(self.line, cause))
    }

    fn parse_child_boolean(&self, tag: &str) -> Result<Option<bool>, PropertyError> {
        match self.get_child_text(tag).as_deref() {
            None => Ok(None),
            Some("true" | "1") => Ok(Some(true)),
            Some("false" | "0") => Ok(Some(false)),
            Some(text) => Err(PropertyError::at_line(
                self.line,
                format!(
                    "expected `true` or `false` in <{tag}>, found {}",
                    quote_excerpt(text)
                ),
            )),
        }
    }
}

pub(super) fn parse_catalogue(text: &str) -> Result<Catalogue, PropertyError> {
    let document = parse_document(text)?;
    let root = match document.children.as_slice() {
        [root] if root.tag == "bugPatterns" => root,
        roots => {
            let line = roots.last().map_or(1, |root| root.line);
            let cause = "expected a catalogue, whose one root element is <bugPatterns>";
            return Err(PropertyError::at_line(line, cause));
        }
    };
    let is_enabled_by_default = root.parse_child_boolean("defaultEnabled")?.unwrap_or(true);
    let mut catalogue = Catalogue::default();
    for element in &root.children {
        let quote_name = || {
            element
                .require_child_text("name")
                .map(|it| quote_excerpt(&it))
        };
        let is_enabled = element.parse_child_boolean("enabled")?;
        let skipped = &mut catalogue.skipped_elements;
        match element.tag.as_str() {
            "bugPattern" if is_enabled.unwrap_or(is_enabled_by_default) => {
                catalogue.entries.push(CatalogueEntry {
                    name: element.require_child_text("name")?,
                    description: element.get_child_text("description"),
                    file_name: element.require_child_text("bugLanguage")?,
                });
            }
            "bugPattern" => skipped.push(format!("the disabled pattern {}", quote_name()?)),
            "generalBugPattern" => skipped.push(format!("the general pattern {}", quote_name()?)),
            "patternLanguage" => catalogue.pattern_language_line = Some(element.line),
            "defaultEnabled" | "defaultBugSeverity" => {}
            tag => skipped.push(format!("the element {}", quote_excerpt(tag))),
        }
    }
    if catalogue.entries.is_empty() {
        let cause = "the catalogue has no enabled <bugPattern>";
        return Err(PropertyError::at_line(root.line, cause));
    }
    Ok(catalogue)
}

/// Returns an element whose children are the top-level elements of `text`.
fn parse_document(text: &str) -> Result<Element, PropertyError> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let (mut current, mut parents) = (Element::default(), Vec::new());
    let (mut depth, mut line, mut offset) = (0_usize, 1, 0);
    loop {
        let end = text.len().min(reader.buffer_position() as usize);
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[offset..end]).count();
        offset = end;
        let build_error =
            |cause: String| PropertyError::at_line(line, format!("invalid XML: {cause}"));
        match reader
            .read_event()
            .map_err(|error| build_error(error.to_string()))?
        {
            Event::Start(start) => {
                depth += 1;
                if depth <= MAX_ELEMENT_DEPTH {
                    parents.push(std::mem::take(&mut current));
                    (current.tag, current.line) = (start.local_name().to_string(), line);
                }
            }
            Event::End(_) => {
                if depth <= MAX_ELEMENT_DEPTH
                    && let Some(parent) = parents.pop()
                {
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
                depth = depth.saturating_sub(1);
            }
            Event::Text(content) => current.text += &content.xml10_content(),
            Event::CData(content) => current.text += &content.xml10_content(),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.xml10_content());
                let value = quick_xml::escape::unescape(&reference);
                current.text += &value.map_err(|error| build_error(error.to_string()))?;
            }
            Event::Eof if depth == 0 => return Ok(current),
            Event::Eof => return Err(build_error(format!("<{}> is not closed", current.tag))),
            _ => {}
        }
    }
}
