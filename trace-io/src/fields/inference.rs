//! Assigns the roles that depend on values, from the first row of a source.

use super::labels::parse_label;
use super::names::NameIndex;
use super::roles::FieldRoles;
use super::values::parse_list;
use crate::{Sink, time};

/// Joins the cells of a date and a time of day into one timestamp. Cells that hold only digits are
/// `[yy]yymmdd` and `hhmmss`.
pub(super) fn join_timestamp<'a>(date: impl Iterator<Item = &'a str>, time: &str) -> String {
    let date = date.collect::<Vec<_>>().join(" ");
    let is_numeric =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    match date.len() {
        6 if is_numeric(&date) && is_numeric(time) => format!("20{date}T{time:0>6}"),
        8 if is_numeric(&date) && is_numeric(time) => format!("{date}T{time:0>6}"),
        _ => format!("{date} {time}"),
    }
}

impl FieldRoles {
    /// Resolves the roles that depend on values, using the first `row`, and records the roles in
    /// the report.
    pub(crate) fn resolve_from_first_row(
        &mut self,
        names: &[&str],
        row: &[&str],
        line: u64,
        sink: &mut Sink<'_>,
    ) {
        let index = NameIndex::new(names, self.is_v1);
        let mut row = row.to_vec();
        row.resize(names.len(), "");
        if let Some(time) = self.time {
            self.date = self.find_date(&index, &row, time);
        } else if !sink.keeps_order()
            && let Some(name) = self.infer_time(&index, &row).map(|field| names[field])
        {
            let message = format!(
                "events keep the order of the file; to order them by `{name}`, pass --time '{name}'"
            );
            sink.add_warning(Some(line), message);
        }
        if self.label.is_none()
            && let Some(field) = index
                .find_field_index("label")
                .filter(|&field| !self.has_role(field))
        {
            self.infer_label(field, names[field], row[field], line, sink);
        }
        if let ([part], None) = (&self.event[..], self.message_part)
            && parse_list(row[part.index], self.is_list_name).is_none()
            && parse_list(row[part.index], true).is_some_and(|items| items.len() > 1)
        {
            let name = names[part.index];
            let message = format!(
                "`{name}` seems to contain lists, but each cell is read as one event; to read the \
                 items as events, quote them or name the column `events`"
            );
            sink.add_warning(Some(line), message);
        }
        let mut roles = self.list_roles();
        if self.is_lifecycle_uncertain {
            let lifecycle = self
                .lifecycle
                .filter(|&field| self.is_lifecycle(row[field]));
            roles.extend(lifecycle.map(|field| ("lifecycle", field)));
        }
        let roles = roles
            .into_iter()
            .map(|(role, field)| (role, names[field].to_owned()));
        sink.report.set_source_fields(roles.collect());
    }

    /// The fields that complete the value of the field `time` to a timestamp.
    fn find_date(&self, index: &NameIndex<'_>, row: &[&str], time: usize) -> Vec<usize> {
        const LAYOUTS: [&[&str]; 4] = [
            &["month", "date"],
            &["date", "day"],
            &["month", "day"],
            &["date"],
        ];
        let find = |layout: &[&str]| -> Option<Vec<usize>> {
            (layout
                .iter()
                .map(|name| index.find_any(&[name]).filter(|&field| field != time)))
            .collect()
        };
        let is_complete = |date: &Vec<usize>| {
            time::has_date(&join_timestamp(
                date.iter().map(|&field| row[field]),
                row[time],
            ))
        };
        let is_time_of_day = time::is_time_of_day(row[time]);
        let may_need_date = is_time_of_day || !self.is_v1 && row[time].len() <= "hhmmss".len();
        let mut dates = LAYOUTS
            .into_iter()
            .filter(|_| may_need_date)
            .filter_map(find);
        (dates.find(is_complete))
            .or_else(|| find(&["date"]).filter(|_| is_time_of_day))
            .unwrap_or_default()
    }

    /// Uses the only field with a date as the time if its name says that it is one. Otherwise
    /// returns a field that may be the time, for a warning.
    fn infer_time(&mut self, index: &NameIndex<'_>, row: &[&str]) -> Option<usize> {
        let has_word = |field: usize, words: &[&str]| {
            words
                .iter()
                .any(|word| index.normalized[field].contains(word))
        };
        let dated: Vec<usize> = (0..row.len())
            .filter(|&field| time::has_date(row[field]))
            .collect();
        if let [only] = dated[..]
            && !self.is_v1
            && has_word(only, &["timestamp", "datetime", "logtime", "yyyy"])
        {
            self.time = Some(only);
            return None;
        }
        dated.first().copied().or_else(|| {
            (0..row.len()).find(|&field| {
                let digit_count = row[field].bytes().filter(u8::is_ascii_digit).count();
                digit_count >= "yymmdd".len() && has_word(field, &["time", "date", "yy"])
            })
        })
    }

    fn infer_label(
        &mut self,
        field: usize,
        name: &str,
        value: &str,
        line: u64,
        sink: &mut Sink<'_>,
    ) {
        let advice = match (value, parse_label(value, self.is_v1)) {
            // In anomaly-detection data 1 is the negative class, and in automata-learning data the
            // positive one.
            ("0" | "1", _) => {
                format!("if 0 in `{name}` marks the negative ones, pass --label {name}")
            }
            (_, Some(_)) => return self.label = Some(field),
            ("", None) => format!("if `{name}` marks the negative ones, pass --label {name}"),
            (_, None) => format!(
                "`{}` in `{name}` is not a known label, so write true and false there to mark the negative ones",
                crate::error::truncate_for_message(value)
            ),
        };
        sink.add_warning(
            Some(line),
            format!("all traces count as positive; {advice}"),
        );
    }
}
