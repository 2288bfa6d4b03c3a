//! Abbadingo files: a header with the numbers of traces and symbols, then `label length events…`.
//!
//! StaMinA's dialect has neither header nor lengths, and its labels are `+`, `-` and `?`.
//! PAutomaC's has no labels. FlexFringe's appends attributes, as in `a:0.5,2.0/data`, to the
//! numbers of the header, to lengths and to symbols.

use automata_core::text::format_count;
use automata_core::{Label, NamingVersion, Reading, Trace};
use hashbrown::HashSet;

use super::common::{iter_non_empty_lines, split_first_word, warn_of_unused_options};
use super::raw_log::has_timestamps;
use crate::error::truncate_for_message;
use crate::source::input::HEAD_BYTES;
use crate::{Error, Format, Input, Line, Sink, fields};

const MAX_SAMPLED_LINES: usize = 200;

pub(super) struct Abbadingo;

#[derive(Clone, Copy)]
struct Header {
    trace_count: u64,
    alphabet_size: u64,
    declares_attributes: bool,
    line: u64,
}

/// The first lines of a file, without comments.
struct Head<'a> {
    header: Option<Header>,
    /// The lines after the header.
    body: Vec<&'a str>,
    /// Whether the only line of `body` continues beyond the head.
    is_truncated: bool,
}

impl<'a> Head<'a> {
    fn new(text: &'a str) -> Self {
        let lines = iter_non_empty_lines(text).filter(|line| !is_comment(line));
        let mut body: Vec<_> = lines.take(MAX_SAMPLED_LINES).collect();
        let mut is_truncated = text.len() + 4 > HEAD_BYTES && body.len() < MAX_SAMPLED_LINES;
        let header = body
            .first()
            .and_then(|text| parse_header(Line { number: 1, text }));
        body.drain(..usize::from(header.is_some()));
        if is_truncated && body.len() > 1 {
            body.pop();
            is_truncated = false;
        }
        Self {
            header,
            body,
            is_truncated,
        }
    }

    /// Whether `text` is a length followed by that many symbols.
    fn has_matching_length(&self, text: &str) -> bool {
        let (length, symbols) = split_first_word(text);
        parse_length(length).is_some_and(|length| {
            self.is_truncated && length > 1000 || length == symbols.split_ascii_whitespace().count()
        })
    }

    /// The number of lines with a label that satisfies `is_label`, a length and the symbols.
    fn count_labelled(&self, is_label: impl Fn(&str) -> bool) -> usize {
        let lines = self.body.iter().map(|line| split_first_word(line));
        lines
            .filter(|(label, rest)| is_label(label) && self.has_matching_length(rest))
            .count()
    }

    /// Whether the lines are `length symbols…`. One such as `1 0` fits both dialects.
    fn is_unlabelled(&self) -> bool {
        let count = self
            .body
            .iter()
            .filter(|line| self.has_matching_length(line))
            .count();
        count * 10 >= self.body.len() * 9
            && count > self.count_labelled(|label| parse_label(label, 0).is_ok())
    }

    /// Whether symbols have attributes. Names may contain `:` and `/`, so the header must declare
    /// attributes, or else an alphabet that only the names without them fit.
    fn has_attributes(&self, header: Header) -> bool {
        let words = || {
            self.body
                .iter()
                .flat_map(|line| line.split_ascii_whitespace().skip(2))
        };
        let fits_alphabet = |names: HashSet<&str>| names.len() as u64 <= header.alphabet_size;
        header.declares_attributes
            || words().all(|word| strip_attributes(word) != word)
                && !fits_alphabet(words().collect())
                && fits_alphabet(words().map(strip_attributes).collect())
    }
}

impl Format for Abbadingo {
    fn name(&self) -> &str {
        "abbadingo"
    }

    fn extensions(&self) -> &[&str] {
        &["abbadingo", "stamina"]
    }

    fn recognise(&self, text: &str, options: &Reading) -> bool {
        let head = Head::new(text);
        let line_count = head.body.len();
        let Some(header) = head.header else {
            let is_log = options.trace_id.is_some() || has_timestamps(text);
            return line_count > 0 && head.body.iter().all(|line| has_sign_label(line)) && !is_log;
        };
        // Other digits count too, so that a file with more classes is refused rather than misread.
        let is_short_label =
            |label: &str| matches!(label.as_bytes(), b"-1" | [b'0'..=b'9' | b'?' | b'+' | b'-']);
        let is_standard = head.count_labelled(is_short_label) * 2 > line_count;
        // Models of naming version 1 learned the other dialects as the `lines` format.
        if options.naming == Some(NamingVersion::V1) {
            return is_standard && !header.declares_attributes;
        }
        let has_enough_lines =
            line_count >= 3 || line_count > 0 && line_count as u64 == header.trace_count;
        is_standard
            || has_enough_lines
                && (head.is_unlabelled() || head.count_labelled(|_| true) == line_count)
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        warn_of_unused_options(sink, self.name(), &[]);
        let head = Head::new(input.get_head());
        let is_unlabelled = head.header.is_some() && head.is_unlabelled();
        let is_v1 = sink.get_options().naming == Some(NamingVersion::V1);
        let has_attributes = (head.header).is_some_and(|header| {
            (!is_v1 || header.declares_attributes) && head.has_attributes(header)
        });
        let mut header = None;
        let mut trace_count = 0;
        let mut events = Vec::new();
        while let Some(line) = input.next_line()? {
            let (label, rest) = split_first_word(line.text);
            if label.is_empty() || is_comment(label) {
                continue;
            }
            if trace_count == 0 && header.is_none() && !has_sign_label(line.text) {
                header = Some(read_header(line)?);
                continue;
            }
            let (label, rest) = if is_unlabelled {
                (Label::Positive, line.text)
            } else {
                (parse_label(label, line.number)?, rest)
            };
            let (length, rest) = if header.is_some() {
                split_first_word(rest)
            } else {
                ("", rest)
            };
            events.clear();
            if has_attributes {
                let names = rest.split_ascii_whitespace().map(strip_attributes);
                events.extend(names.map(|name| sink.intern_event(name)));
            } else {
                sink.intern_words(rest, &mut events);
            }
            if header.is_some() && parse_length(length) != Some(events.len()) {
                return Err(build_length_error(length, events.len(), line.number));
            }
            trace_count += 1;
            sink.add_trace(Trace {
                origin: sink.get_origin(line.number),
                ..Trace::new(&events, label)
            })?;
        }
        header.map_or(Ok(()), |header| {
            check_trace_count(header, trace_count, sink)
        })
    }
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#')
}

fn has_sign_label(line: &str) -> bool {
    matches!(split_first_word(line).0, "+" | "-" | "?")
}

/// `word` without FlexFringe's `:attributes/data` or `/data` suffix.
fn strip_attributes(word: &str) -> &str {
    let suffix_index = word.find(':').or_else(|| word.find(['/', '|']));
    suffix_index
        .filter(|&index| index > 0)
        .map_or(word, |index| &word[..index])
}

#[inline]
fn parse_length(word: &str) -> Option<usize> {
    word.parse()
        .or_else(|_| strip_attributes(word).parse())
        .ok()
}

fn parse_header(line: Line<'_>) -> Option<Header> {
    let (trace_count, rest) = split_first_word(line.text);
    let parse_count = |word: &str| word.split(':').next()?.parse().ok();
    let symbols = Some(rest.trim()).filter(|word| !word.contains(char::is_whitespace))?;
    Some(Header {
        trace_count: parse_count(trace_count)?,
        alphabet_size: parse_count(symbols)?,
        declares_attributes: line.text.contains(':'),
        line: line.number,
    })
}

fn read_header(line: Line<'_>) -> Result<Header, Error> {
    parse_header(line).ok_or_else(|| {
        let message = format!(
            "an Abbadingo file starts with the numbers of traces and of symbols, not with `{}`; \
             add that line, or choose another --format",
            truncate_for_message(line.text)
        );
        Error::at(line.number, message)
    })
}

fn parse_label(word: &str, line: u64) -> Result<Label, Error> {
    match word {
        "1" | "+" => Ok(Label::Positive),
        "0" | "-" => Ok(Label::Negative),
        "-1" | "?" => Ok(Label::Unknown),
        _ => fields::parse_label_field(word, line).map_err(|_| {
            Error::at(
                line,
                format!(
                    "`{}` is not a valid label; write 1 (positive), 0 (negative) or -1 (unknown), or pass \
                 --format lines if each line is just events",
                    truncate_for_message(word)
                ),
            )
        }),
    }
}

fn build_length_error(length: &str, actual_count: usize, line: u64) -> Error {
    let message = match parse_length(length) {
        Some(length) => format!(
            "the declared length is {length}, but the line has {}; correct one or the other",
            format_count(actual_count, "symbol")
        ),
        None => format!(
            "the label must be followed by the number of symbols, not by `{}`",
            truncate_for_message(length)
        ),
    };
    Error::at(line, message)
}

fn check_trace_count(header: Header, actual_count: u64, sink: &mut Sink<'_>) -> Result<(), Error> {
    let declared = format_count(header.trace_count, "trace");
    let message = format!("the header declares {declared} and the file has {actual_count}");
    if actual_count < header.trace_count {
        let advice = "so it may be truncated; download it again, or correct the header";
        return Err(Error::at(header.line, format!("{message}, {advice}")));
    }
    if actual_count > header.trace_count {
        sink.add_warning(Some(header.line), format!("{message}; all were read"));
    }
    Ok(())
}
