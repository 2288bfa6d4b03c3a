//! Parsing of edge and node labels.

use std::borrow::Cow;

use super::lexer::{Id, Quoting};

/// Marks a line break of an HTML label. All other tags are stripped, so the marker is unambiguous.
const LINE_BREAK_MARKER: &str = "<br>";

/// A label's text, with the markup of an HTML label removed.
pub(super) struct Label<'a> {
    text: Cow<'a, str>,
    is_html: bool,
    is_foreign: bool,
}

/// The input part and the output part of a label. The output is empty unless the machine is Mealy.
pub(super) type Entry<'a> = (&'a str, &'a str);

impl<'a> Label<'a> {
    pub(super) fn new(id: &'a Id<'_>, is_foreign: bool) -> Label<'a> {
        let is_html = id.quoting == Quoting::Html;
        let mut text = Cow::Borrowed(&*id.text);
        if is_html {
            text = Cow::Owned(strip_tags(&id.text));
        } else if is_foreign {
            for &offset in &id.line_breaks {
                // The replacement has the escape's length, so later offsets stay valid.
                text.to_mut().replace_range(offset..offset + 2, "\r\n");
            }
        }
        Label {
            text,
            is_html,
            is_foreign,
        }
    }

    pub(super) fn as_str(&self) -> &str {
        &self.text
    }

    /// Splits a Mealy label into its input and output.
    pub(super) fn split_input_output(&self) -> Option<(&str, &str)> {
        let at_break = self
            .text
            .split_once(LINE_BREAK_MARKER)
            .filter(|_| self.is_html);
        at_break.or_else(|| split_at_slash(&self.text))
    }

    /// The transitions that this label lists, one on each line. `None` if a Mealy label has no
    /// output.
    pub(super) fn split_lines(&self, is_mealy: bool) -> Option<Vec<Entry<'_>>> {
        if self.is_foreign && !self.is_html && self.text.contains('\n') {
            let lines = split_outside_brackets(&self.text, '\n').into_iter();
            let lines = lines.map(str::trim).filter(|line| !line.is_empty());
            let lines = lines.map(|line| line.strip_suffix(',').unwrap_or(line));
            if let Some(entries) = parse_entries(lines, is_mealy) {
                return Some(entries);
            }
        }
        let entry = if is_mealy {
            self.split_input_output()?
        } else {
            (self.as_str(), "")
        };
        Some(vec![entry])
    }

    /// The transitions of `entry` if its commas are separators: `a, b`, `a, b / x` or
    /// `a / x, b / y`. `None` if it has none of these forms.
    pub(super) fn split_commas<'p>(&self, (input, output): Entry<'p>) -> Option<Vec<Entry<'p>>> {
        if !self.is_foreign || !(input.contains(',') || output.contains(',')) {
            return None;
        }
        let inputs = split_outside_brackets(input, ',');
        let entries = if inputs.len() > 1 {
            let entries = parse_entries(inputs.into_iter(), false)?.into_iter();
            entries.map(|(input, _)| (input, output)).collect()
        } else {
            let mut parts = split_outside_brackets(output, ',').into_iter();
            let mut entries = vec![(input.trim(), parts.next()?)];
            entries.extend(parse_entries(parts, true)?);
            entries
        };
        (entries.len() > 1).then_some(entries)
    }

    /// The output of the Moore state `node_name`, written `name|output`, `{ name | output }` or
    /// `name / output`. After the node's own name, a bare slash or a line break also separates.
    pub(super) fn parse_state_output(&self, node_name: &str) -> Option<Cow<'_, str>> {
        let text = &*self.text;
        let record = text
            .trim()
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'));
        let parts = record.unwrap_or(text).split_once('|');
        let output = parts
            .or_else(|| text.split_once(" / "))
            .map(|(_, output)| output);
        let output = output.or_else(|| {
            let rest = text
                .strip_prefix(node_name)?
                .trim_start_matches([' ', '\r']);
            rest.strip_prefix(['/', '\n'])
                .or_else(|| rest.strip_prefix(LINE_BREAK_MARKER))
        });
        Some(self.decode_name(output?))
    }

    /// The inputs in a part of this label. Only an HTML label can list several.
    pub(super) fn iter_inputs<'p>(&self, part: &'p str) -> impl Iterator<Item = Cow<'p, str>> {
        let (one, several) = if self.is_html {
            (None, Some(part.split(" | ")))
        } else {
            (Some(part), None)
        };
        let names = one.into_iter().chain(several.into_iter().flatten());
        names.map(|name| self.decode_name(name))
    }

    /// Decodes `part` of this label into a name.
    pub(super) fn decode_name<'p>(&self, part: &'p str) -> Cow<'p, str> {
        if self.is_html {
            Cow::Owned(decode_entities(part.replace(LINE_BREAK_MARKER, " ").trim()))
        } else if self.is_foreign && part.contains(['&', '\n']) {
            let lines: Vec<_> = part.trim().lines().map(str::trim).collect();
            Cow::Owned(decode_entities(&lines.join(" ")))
        } else {
            Cow::Borrowed(part.trim())
        }
    }
}

/// Parses each part as one transition. `None` if a part lacks its input or its Mealy output.
fn parse_entries<'p>(
    parts: impl Iterator<Item = &'p str>,
    is_mealy: bool,
) -> Option<Vec<Entry<'p>>> {
    let entries = parts.map(|part| {
        let (input, output) = if is_mealy {
            split_at_slash(part)?
        } else {
            (part, "")
        };
        (!input.trim().is_empty()).then(|| (input.trim(), output))
    });
    entries.collect()
}

/// Splits `text` at each `separator` outside brackets, since names such as `SYN(V,V,0)` hold some.
fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_boundary = |c: char| {
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == separator && depth == 0
    };
    let parts = text.split(is_boundary).collect();
    if depth == 0 {
        parts
    } else {
        text.split(separator).collect()
    }
}

pub(super) fn split_at_slash(text: &str) -> Option<(&str, &str)> {
    let first = text.find('/')?;
    let mut slashes = memchr::memchr_iter(b'/', text.as_bytes());
    let spaced_slash =
        slashes.find(|&index| text[..index].ends_with(' ') && text[index + 1..].starts_with(' '));
    let index = spaced_slash.unwrap_or(first);
    Some((&text[..index], &text[index + 1..]))
}

fn strip_tags(html: &str) -> String {
    let mut segments = html.split('<');
    let mut text = segments.next().unwrap_or_default().to_owned();
    for segment in segments {
        let (tag, rest) = segment.split_once('>').unwrap_or((segment, ""));
        let name = tag.split([' ', '/']).next().unwrap_or_default();
        if name.eq_ignore_ascii_case("br") {
            text.push_str(LINE_BREAK_MARKER);
        } else if name.eq_ignore_ascii_case("td") {
            text.push(' ');
        }
        text.push_str(rest);
    }
    text
}

fn decode_entities(html: &str) -> String {
    let mut segments = html.split('&');
    let mut text = segments.next().unwrap_or_default().to_owned();
    for segment in segments {
        let decoded = segment
            .split_once(';')
            .and_then(|(e, rest)| Some((decode_entity(e)?, rest)));
        let (c, rest) = decoded.unwrap_or(('&', segment));
        text.push(c);
        text.push_str(rest);
    }
    text
}

fn decode_entity(name: &str) -> Option<char> {
    match name {
        "amp" => Some('&'),
        "lt" => Some('<'),
        "gt" => Some('>'),
        "quot" => Some('"'),
        "apos" => Some('\''),
        "epsilon" => Some('ε'),
        _ => {
            let number = name.strip_prefix('#')?;
            let code = match number.strip_prefix(['x', 'X']) {
                Some(hex) => u32::from_str_radix(hex, 16),
                None => number.parse(),
            };
            char::from_u32(code.ok()?)
        }
    }
}
