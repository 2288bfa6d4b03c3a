//! The result of a check as a JUnit XML report.

use std::io::{self, Write};

use super::{CheckReport, ResolvedFinding};
use crate::text::{escape_control_chars, format_count};

struct TestCase {
    name: String,
    /// The file and line of the failing event.
    location: Option<(String, u64)>,
    /// The failure's message and its details.
    failure: Option<(String, String)>,
}

impl CheckReport {
    /// Writes a JUnit report with one test suite, `suite_name`. Each listed failing trace is a test
    /// case. The unlisted traces of a cause share one test case, as do all passing traces.
    ///
    /// # Errors
    /// Any I/O error of `out`.
    pub fn write_junit(&self, suite_name: &str, out: &mut dyn Write) -> io::Result<()> {
        let (cases, suite_name) = (self.build_test_cases(), escape_xml(suite_name));
        let failure_count = cases.iter().filter(|case| case.failure.is_some()).count();
        let totals = format!(
            r#"tests="{}" failures="{failure_count}" errors="0""#,
            cases.len()
        );
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<testsuites name="statelearn check" {totals}>"#)?;
        writeln!(
            out,
            r#"  <testsuite name="{suite_name}" {totals} skipped="0">"#
        )?;
        for TestCase {
            name,
            location,
            failure,
        } in cases
        {
            write!(
                out,
                r#"    <testcase classname="{suite_name}" name="{}""#,
                escape_xml(&name)
            )?;
            if let Some((file, line)) = location {
                write!(out, r#" file="{}" line="{line}""#, escape_xml(&file))?;
            }
            let Some((message, details)) = failure else {
                writeln!(out, "/>")?;
                continue;
            };
            let (message, details) = (escape_xml(&message), escape_xml(&details));
            writeln!(
                out,
                ">\n      <failure message=\"{message}\">{details}\n{message}</failure>\n    </testcase>"
            )?;
        }
        writeln!(
            out,
            "    <system-out>{}</system-out>",
            escape_xml(&self.totals.to_string())
        )?;
        writeln!(out, "  </testsuite>\n</testsuites>")
    }

    fn build_test_cases(&self) -> Vec<TestCase> {
        let mut cases = Vec::new();
        let build_summary_case = |name: String, message: Option<String>| TestCase {
            failure: message.map(|message| (message, name.clone())),
            location: None,
            name,
        };
        for group in &self.groups {
            let sentence = &group.explanation.sentence;
            let mut unlisted_count = group.count;
            for finding in &group.findings {
                let finding = ResolvedFinding::new(finding, &self.names);
                unlisted_count = unlisted_count.saturating_sub(finding.count);
                let location = format!("{}:{}", finding.file, finding.line);
                cases.push(TestCase {
                    name: match &finding.id {
                        Some(id) => format!("trace {id} at {location}"),
                        None => format!("trace at {location}"),
                    },
                    location: Some((finding.file.to_owned(), finding.line)),
                    failure: Some((sentence.clone(), finding.to_string())),
                });
            }
            if unlisted_count > 0 {
                let name = format!(
                    "{}: {sentence}",
                    format_count(unlisted_count, "unlisted trace")
                );
                cases.push(build_summary_case(name, Some(sentence.clone())));
            }
        }
        if let Some(coverage) = self
            .totals
            .low_coverage
            .filter(|coverage| coverage.is_failure())
        {
            cases.push(build_summary_case(
                "matched lines".to_owned(),
                Some(coverage.to_string()),
            ));
        }
        if self.totals.traces > self.totals.failed {
            cases.push(build_summary_case("passing traces".to_owned(), None));
        }
        cases
    }
}

/// Escapes `text` for an attribute or an element. Characters that XML 1.0 forbids become escapes
/// such as `\u{1b}`.
fn escape_xml(text: &str) -> String {
    let mut escaped = String::new();
    for c in escape_control_chars(text).chars() {
        match c {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => escaped.extend(c.escape_default()),
            _ => escaped.push(c),
        }
    }
    escaped
}
