//! Angluin's L*, and its Rivest–Schapire variant.
//!
//! The entries of the table are stored in the observation tree. A row stores only their
//! fingerprint, so comparing rows takes constant time for any number of experiments.

mod explain;

use std::cmp::Reverse;
use std::ops::Range;

use automata_core::Kind;
use automata_core::steps::TableStep;
use hashbrown::HashMap;

use super::counterexample;
use super::learner::Learner;
use crate::error::QueryResult;
use crate::hypothesis::Hypothesis;
use crate::membership::{MembershipOracle, OutputFingerprint, OutputSelection, Prefix};
use crate::structures::automaton::State;
use crate::structures::observation_tree::{Input, Output};

/// The number of rows filled between progress reports. A smaller batch reports and cancels sooner,
/// with more overhead.
const ROWS_PER_BATCH: usize = 1024;

/// How a counterexample is added to the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variant {
    /// All its prefixes are added to S.
    Angluin,
    /// One of its suffixes is added to E.
    RivestSchapire,
}

/// A word of S ∪ S·Σ.
struct Row {
    word: Prefix,
    fingerprint: OutputFingerprint,
    /// The word's last output.
    output: Output,
    /// The word's index in S, if it is in S.
    access_index: Option<u32>,
    /// The state with an equal row, as of the latest check for closedness.
    state: u32,
}

/// The first defect of a table, by row and column indices.
#[derive(Clone, Copy)]
enum Defect {
    NotClosed {
        row: usize,
    },
    NotConsistent {
        rows: [usize; 2],
        input: Input,
        column: usize,
    },
}

pub(super) struct LStar {
    variant: Variant,
    output_selection: OutputSelection,
    input_count: usize,
    /// ε, and then for each word of S in turn, its extension by each input.
    rows: Vec<Row>,
    /// S, as row indices.
    access_rows: Vec<usize>,
    /// E.
    experiments: Vec<Vec<Input>>,
    /// The numbers of rows and columns that are filled.
    filled_size: (usize, usize),
    /// For each distinct row of S, the index of its first occurrence.
    states: Vec<usize>,
    state_by_fingerprint: HashMap<OutputFingerprint, u32>,
    /// The number of words of S in `state_by_fingerprint`, and the number of rows matched against
    /// it.
    classified_counts: (usize, usize),
    hypothesis: Hypothesis,
}

impl LStar {
    pub(super) fn new(oracle: &mut MembershipOracle<'_>, variant: Variant) -> Self {
        let input_count = oracle.get_input_count();
        let (output_selection, experiments) = match oracle.names.kind {
            Kind::Mealy => (
                OutputSelection::Suffix,
                (0..input_count).map(|input| vec![input]).collect(),
            ),
            Kind::Dfa | Kind::Moore => (OutputSelection::Last, vec![Vec::new()]),
        };
        let mut table = Self {
            variant,
            output_selection,
            input_count,
            rows: Vec::new(),
            access_rows: Vec::new(),
            experiments,
            filled_size: (0, 0),
            states: Vec::new(),
            state_by_fingerprint: HashMap::new(),
            classified_counts: (0, 0),
            hypothesis: Hypothesis::new(input_count),
        };
        table.add_row(Prefix::EMPTY);
        table.add_access_row(oracle, 0);
        table
    }

    fn add_row(&mut self, word: Prefix) {
        self.rows.push(Row {
            word,
            fingerprint: OutputFingerprint::default(),
            output: 0,
            access_index: None,
            state: 0,
        });
    }

    /// Moves a row's word into S.
    fn add_access_row(&mut self, oracle: &mut MembershipOracle<'_>, row: usize) {
        self.rows[row].access_index = Some(self.access_rows.len() as u32);
        self.access_rows.push(row);
        for input in 0..self.input_count {
            self.add_row(oracle.extend_prefix(self.rows[row].word, input));
        }
    }

    /// The rows that extend the word at `access_index` in S, in input order.
    fn get_successor_rows(&self, access_index: usize) -> Range<usize> {
        1 + access_index * self.input_count..1 + (access_index + 1) * self.input_count
    }

    fn add_experiment(&mut self, experiment: Vec<Input>) {
        self.experiments.push(experiment);
        self.states.clear();
        self.state_by_fingerprint.clear();
        self.classified_counts = (0, 0);
    }

    fn fill_table(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()> {
        let (rows, columns) = self.filled_size;
        // New rows are filled first: their words are longer, so their queries also cache some of
        // the old rows' entries.
        self.fill_block(oracle, rows..self.rows.len(), 0..self.experiments.len())?;
        self.fill_block(oracle, 0..rows, columns..self.experiments.len())?;
        for row in &mut self.rows[rows.max(1)..] {
            row.output = oracle.query_last_output(row.word)?;
        }
        self.filled_size = (self.rows.len(), self.experiments.len());
        Ok(())
    }

    fn fill_block(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> QueryResult<()> {
        if columns.is_empty() {
            return Ok(());
        }
        // Long words are queried first, because the outputs of a word include those of its
        // prefixes.
        let mut columns: Vec<_> = columns
            .map(|column| (column, &self.experiments[column][..]))
            .collect();
        columns.sort_by_key(|&(_, experiment)| Reverse(experiment.len()));
        for rows in self.rows[rows].rchunks_mut(ROWS_PER_BATCH) {
            oracle.prefetch_queries(rows.iter().flat_map(|row| {
                columns
                    .iter()
                    .map(|column_entry| (row.word, column_entry.1))
            }))?;
            let words: Vec<_> = rows.iter().map(|row| row.word).collect();
            for &(column, experiment) in &columns {
                oracle.query_fingerprints(
                    &words,
                    experiment,
                    self.output_selection,
                    |row, fingerprint| {
                        rows[row].fingerprint.add_cell(column, fingerprint);
                    },
                )?;
            }
            oracle.report_progress_and_check_limits()?;
        }
        Ok(())
    }

    fn find_unclosed_row(&mut self) -> Option<Defect> {
        for access_index in self.classified_counts.0..self.access_rows.len() {
            let fingerprint = self.rows[self.access_rows[access_index]].fingerprint;
            self.state_by_fingerprint
                .entry(fingerprint)
                .or_insert_with(|| {
                    self.states.push(access_index);
                    self.states.len() as u32 - 1
                });
        }
        self.classified_counts.0 = self.access_rows.len();
        while let Some(row) = self.rows.get_mut(self.classified_counts.1) {
            let Some(&state) = self.state_by_fingerprint.get(&row.fingerprint) else {
                return Some(Defect::NotClosed {
                    row: self.classified_counts.1,
                });
            };
            row.state = state;
            self.classified_counts.1 += 1;
        }
        None
    }

    /// If any two equal rows are inconsistent, the first row equal to them is inconsistent with one
    /// of the two. So it is enough to compare each word of S with the first word that has the same
    /// row.
    fn find_inconsistency(&self, oracle: &mut MembershipOracle<'_>) -> QueryResult<Option<Defect>> {
        let pairs = (0..self.access_rows.len()).filter_map(|second| {
            let first = self.states[self.rows[self.access_rows[second]].state as usize];
            let mut successors = self
                .get_successor_rows(first)
                .zip(self.get_successor_rows(second));
            let differ = |(first_successor, second_successor): (usize, usize)| {
                self.rows[first_successor].state != self.rows[second_successor].state
            };
            (first != second).then(|| Some((first, second, successors.position(differ)?)))?
        });
        let Some((first, second, input)) = pairs.min() else {
            return Ok(None);
        };
        let [first_successor, second_successor] = [first, second]
            .map(|index| self.rows[self.get_successor_rows(index).start + input].word);
        for (column, experiment) in self.experiments.iter().enumerate() {
            if oracle.query_fingerprint(first_successor, experiment, self.output_selection)?
                != oracle.query_fingerprint(second_successor, experiment, self.output_selection)?
            {
                let rows = [self.access_rows[first], self.access_rows[second]];
                return Ok(Some(Defect::NotConsistent {
                    rows,
                    input,
                    column,
                }));
            }
        }
        Ok(None)
    }

    fn build_hypothesis(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()> {
        let mut hypothesis = Hypothesis::new(self.input_count);
        for &access_index in &self.states {
            let state =
                hypothesis.add_state(oracle, self.rows[self.access_rows[access_index]].word)?;
            for (input, row) in self.rows[self.get_successor_rows(access_index)]
                .iter()
                .enumerate()
            {
                let edge = hypothesis.automaton.get_edge(state, input);
                hypothesis
                    .automaton
                    .set_transition(edge, row.state as State, row.output);
            }
        }
        self.hypothesis = hypothesis;
        Ok(())
    }

    fn add_prefixes(&mut self, oracle: &mut MembershipOracle<'_>, counterexample: &[Input]) {
        let previous_count = self.access_rows.len();
        let mut access_index = 0;
        for &input in counterexample {
            let row = self.get_successor_rows(access_index).start + input;
            access_index = self.rows[row]
                .access_index
                .map_or(self.access_rows.len(), |index| index as usize);
            if access_index == self.access_rows.len() {
                self.add_access_row(oracle, row);
            }
        }
        oracle.emit_step(|oracle| {
            let added = self.access_rows[previous_count..]
                .iter()
                .take(explain::MAX_REPORTED_ROWS);
            TableStep::PrefixesAdded {
                words: added
                    .map(|&row| oracle.resolve_prefix(self.rows[row].word))
                    .collect(),
            }
        });
    }
}

impl Learner for LStar {
    fn complete_hypothesis(&mut self, oracle: &mut MembershipOracle<'_>) -> QueryResult<()> {
        loop {
            self.fill_table(oracle)?;
            let defect = match self.find_unclosed_row() {
                None if self.variant == Variant::Angluin => self.find_inconsistency(oracle)?,
                unclosed => unclosed,
            };
            oracle.state_count = self.states.len();
            oracle.emit_step(|oracle| self.build_table_step(oracle, defect));
            match defect {
                Some(Defect::NotClosed { row }) => {
                    oracle.check_growth(self.rows[row].word)?;
                    self.add_access_row(oracle, row);
                }
                Some(Defect::NotConsistent { input, column, .. }) => {
                    self.add_experiment([&[input], &self.experiments[column][..]].concat());
                }
                None => return self.build_hypothesis(oracle),
            }
        }
    }

    fn refine_hypothesis(
        &mut self,
        oracle: &mut MembershipOracle<'_>,
        counterexample: &[Input],
    ) -> QueryResult<()> {
        if self.variant == Variant::Angluin {
            self.add_prefixes(oracle, counterexample);
        } else if let Some(decomposition) =
            counterexample::decompose_counterexample(oracle, &self.hypothesis, counterexample)?
        {
            self.add_experiment(decomposition.suffix);
        }
        Ok(())
    }

    fn get_hypothesis(&self) -> &Hypothesis {
        &self.hypothesis
    }
}
