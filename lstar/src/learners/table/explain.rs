//! Conversion of the observation table into a step event, with symbols resolved to names.

use automata_core::steps::{self, Table, TableRow, TableStep};

use super::{Defect, LStar, Row};
use crate::membership::MembershipOracle;
use crate::structures::query::QueryRun;

/// The maximum number of rows of S, and of S·Σ, in a step.
pub(super) const MAX_REPORTED_ROWS: usize = 100;
const MAX_REPORTED_COLUMNS: usize = 40;

impl LStar {
    pub(super) fn build_table_step(
        &self,
        oracle: &MembershipOracle<'_>,
        defect: Option<Defect>,
    ) -> TableStep {
        let access = self.access_rows.iter().map(|&row| &self.rows[row]);
        let access_rows = self.build_table_rows(oracle, access);
        let successor_rows = self.build_table_rows(
            oracle,
            self.rows.iter().filter(|row| row.access_index.is_none()),
        );
        let row_word = |row: usize| oracle.resolve_prefix(self.rows[row].word);
        let experiments = self.experiments.iter().take(MAX_REPORTED_COLUMNS);
        let table = Table {
            experiments: experiments
                .map(|experiment| oracle.names.resolve_word(experiment))
                .collect(),
            omitted_rows: self.rows.len() - access_rows.len() - successor_rows.len(),
            omitted_experiments: self.experiments.len().saturating_sub(MAX_REPORTED_COLUMNS),
            access_rows,
            successor_rows,
        };
        let defect = defect.map(|defect| match defect {
            Defect::NotClosed { row } => steps::Defect::NotClosed {
                word: row_word(row),
            },
            Defect::NotConsistent {
                rows,
                input,
                column,
            } => steps::Defect::NotConsistent {
                first: row_word(rows[0]),
                second: row_word(rows[1]),
                input: oracle.names.get_input_name(input).to_owned(),
                experiment: oracle.names.resolve_word(&self.experiments[column]),
            },
        });
        TableStep::Table { table, defect }
    }

    fn build_table_rows<'r>(
        &self,
        oracle: &MembershipOracle<'_>,
        rows: impl Iterator<Item = &'r Row>,
    ) -> Vec<TableRow> {
        let build_row = |row: &Row| {
            let format_cell = |experiment: &Vec<_>| {
                let word = oracle.build_word(row.word, experiment);
                let outputs = match &oracle.exact_model {
                    Some(model) => model.iter_outputs(0, &word).collect(),
                    None => QueryRun::from_cached_word(&word, &oracle.tree).outputs,
                };
                oracle
                    .names
                    .format_outputs(&outputs[word.len() - experiment.len()..])
            };
            let cells = self
                .experiments
                .iter()
                .take(MAX_REPORTED_COLUMNS)
                .map(format_cell)
                .collect();
            TableRow {
                word: oracle.resolve_prefix(row.word),
                cells,
            }
        };
        rows.take(MAX_REPORTED_ROWS).map(build_row).collect()
    }
}
