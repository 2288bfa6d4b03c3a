//! The frames of learning by queries.

use automata_core::steps::{Defect, Query, Table, TableRow, TableStep, Word};
use automata_core::text::{format_count, format_word};
use automata_core::{Machine, Model, StateId};

use super::frame::{Frame, MAX_WORD_BYTES, RenderedDiagram, format_truncated_word};
use crate::error::Error;
use crate::graph::{Highlight, RankedGraph, TransitionGraph};
use crate::layout::Viewport;
use crate::pages::html::{Html, build_element, build_note, build_row, build_table};
use crate::text;

/// A hypothesis with at most this many transitions is drawn completely.
const MAX_COMPLETE_TRANSITIONS: usize = 24;
/// States are named by their access sequences if none is longer than this many bytes.
const MAX_STATE_NAME_BYTES: usize = 16;
/// A table with more columns fills the panel's width, so the step's details are placed above it.
const MAX_SIDE_BY_SIDE_COLUMNS: usize = 4;
const MAX_LISTED_STATES: usize = 50;

const TABLE_LEGEND: &str = "S holds the words that may stand for states, S·Σ those one input longer, and E \
    the experiments. An entry is the system's answer to the row's word followed by the column's.";

/// The learner's state, accumulated from the steps so far.
#[derive(Default)]
struct ReplayState<'a> {
    table: Option<&'a Table>,
    hypothesis: Option<(&'a Machine, RankedGraph)>,
    diagram: RenderedDiagram,
}

pub(super) fn build_frames(steps: &[&TableStep]) -> Result<Vec<Frame>, Error> {
    let mut replay_state = ReplayState::default();
    (0..steps.len())
        .map(|index| replay_state.build_frame(steps[index], find_resulting_table(&steps[index..])))
        .collect()
}

/// Returns the table that results from the first of `steps`, if that step extends or fills one.
fn find_resulting_table<'a>(steps: &[&'a TableStep]) -> Option<&'a Table> {
    let is_table_update = |step: &TableStep| {
        matches!(
            step,
            TableStep::Queries { .. } | TableStep::PrefixesAdded { .. } | TableStep::Split { .. }
        )
    };
    match steps.iter().copied().find(|step| !is_table_update(step))? {
        TableStep::Table { table, .. } => Some(table),
        _ => None,
    }
}

/// The marks on an observation table.
#[derive(Clone, Copy)]
enum TableMarks<'a> {
    Defect(Option<&'a Defect>),
    /// The cells that the `previous` table lacks are highlighted, and blank unless `is_filled`.
    NewCells {
        previous: Option<&'a Table>,
        is_filled: bool,
    },
}

fn contains_cell(table: &Table, word: &Word, experiment: &Word) -> bool {
    let mut rows = table.access_rows.iter().chain(&table.successor_rows);
    table.experiments.contains(experiment) && rows.any(|row| row.word == *word)
}

impl<'a> ReplayState<'a> {
    fn build_frame(
        &mut self,
        step: &'a TableStep,
        resulting_table: Option<&'a Table>,
    ) -> Result<Frame, Error> {
        let (mut defect, mut highlighted_diagram, mut side_panel) = (None, None, Html::default());
        match step {
            TableStep::Queries { queries, omitted } => {
                side_panel = build_query_table(queries, *omitted)
            }
            TableStep::Table {
                table,
                defect: reported_defect,
            } => (self.table, defect) = (Some(table), reported_defect.as_ref()),
            TableStep::Hypothesis {
                machine,
                access: access_sequences,
            } => {
                side_panel = self.set_hypothesis(machine, access_sequences)?;
                self.diagram = self.render_hypothesis(&[])?;
            }
            TableStep::Counterexample {
                word,
                predicted,
                observed,
            } => {
                highlighted_diagram = Some(self.render_hypothesis(word)?);
                let details = [
                    ["Word", &format_truncated_word(word)],
                    ["Hypothesis", predicted],
                    ["System", observed],
                ];
                side_panel = build_element("h2", "Counterexample")
                    + build_element(
                        "table",
                        Html::from_iter(details.map(|cells| build_row(false, cells))),
                    );
            }
            _ => {}
        }
        let marks = match (step, resulting_table) {
            (TableStep::Table { .. }, _) | (_, None) => TableMarks::Defect(defect),
            _ => TableMarks::NewCells {
                previous: self.table,
                is_filled: matches!(step, TableStep::Queries { .. }),
            },
        };
        let table = resulting_table.or(self.table);
        let observations = table.map(|table| build_observation_table(table, marks));
        let mut columns =
            [observations.unwrap_or_default(), side_panel].map(|part| build_element("div", part));
        if table.is_some_and(|table| table.experiments.len() > MAX_SIDE_BY_SIDE_COLUMNS) {
            columns.reverse();
        }
        Ok(Frame {
            sentence: step.format_summary(),
            diagram: highlighted_diagram.unwrap_or_else(|| self.diagram.clone()),
            panel: build_element("div class=columns", Html::from_iter(columns)),
        })
    }

    /// Stores a new hypothesis. Returns a table of its access sequences if they are too long to be
    /// state names.
    fn set_hypothesis(
        &mut self,
        machine: &'a Machine,
        access_sequences: &[Word],
    ) -> Result<Html, Error> {
        let words: Vec<String> = access_sequences
            .iter()
            .map(|inputs| format_truncated_word(inputs))
            .collect();
        let mut model = Model {
            machine: machine.clone(),
            ..Model::new(machine)
        };
        let mut listing = Html::default();
        if words.iter().all(|word| word.len() <= MAX_STATE_NAME_BYTES) {
            model.state_names = words;
        } else {
            let rows = machine
                .iter_states()
                .zip(words)
                .take(MAX_LISTED_STATES)
                .map(|(state, word)| build_row(false, [state.to_string(), word]));
            listing = build_element("h2", "States") + build_table(["State", "Word"], rows);
        }
        let draw_all = machine.get_transition_count() <= MAX_COMPLETE_TRANSITIONS;
        self.hypothesis = Some((
            machine,
            RankedGraph::new(TransitionGraph::from_model(&model), draw_all)?,
        ));
        Ok(listing)
    }

    /// Renders the latest hypothesis, with the path of `inputs` numbered.
    fn render_hypothesis(&self, inputs: &[String]) -> Result<RenderedDiagram, Error> {
        let Some((machine, ranked_graph)) = &self.hypothesis else {
            return Ok(self.diagram.clone());
        };
        let mut state = StateId::START;
        let mut highlight = Highlight::default();
        for (number, step) in (1..).zip(machine.iter_path(inputs)) {
            highlight.transitions.extend(
                machine
                    .find_transition_index(state, step.input)
                    .map(|index| (index, Some(number))),
            );
            state = step.target;
        }
        let (drawing, layout) =
            ranked_graph.lay_out_drawing(Viewport::BesideWidePanel, &highlight, |drawing| {
                let title_suffix = if inputs.is_empty() {
                    ""
                } else {
                    ", with the counterexample's steps numbered"
                };
                drawing.title = format!("The latest hypothesis{title_suffix}.");
                drawing.notes.insert(0, drawing.title.clone());
            })?;
        Ok(RenderedDiagram::new(&drawing, &layout))
    }
}

fn build_query_table(queries: &[Query], omitted: usize) -> Html {
    let rows = queries.iter().map(|query| {
        build_row(
            false,
            [
                format_truncated_word(&query.word),
                text::truncate_middle(&query.output, MAX_WORD_BYTES),
            ],
        )
    });
    let omission_note =
        (omitted > 0).then(|| build_note(format!("And {}.", format_count(omitted, "more word"))));
    build_element("h2", "Queries")
        + build_table(["Word", "Answer"], rows)
        + omission_note.unwrap_or_default()
}

fn build_observation_table(observed: &Table, marks: TableMarks<'_>) -> Html {
    let build_section = |title: &str, rows: &[TableRow]| {
        let build_table_row = |(index, entry): (usize, &TableRow)| {
            let (annotation, column) = match marks {
                TableMarks::Defect(Some(defect)) => annotate_row(defect, &entry.word),
                _ => Default::default(),
            };
            let cells = entry
                .cells
                .iter()
                .zip(&observed.experiments)
                .map(|(cell, experiment)| {
                    let (is_highlighted, is_filled) = match marks {
                        TableMarks::Defect(_) => (column == Some(experiment), true),
                        TableMarks::NewCells {
                            previous,
                            is_filled,
                        } => {
                            let is_known = previous
                                .is_some_and(|table| contains_cell(table, &entry.word, experiment));
                            (!is_known, is_known || is_filled)
                        }
                    };
                    build_element(
                        if is_highlighted {
                            "td class=focus"
                        } else {
                            "td"
                        },
                        text::truncate_middle(if is_filled { cell } else { "?" }, MAX_WORD_BYTES),
                    )
                });
            let header_cells = build_element("td", if index == 0 { title } else { "" })
                + build_element("th scope=row", format_truncated_word(&entry.word));
            let opening_tag = if annotation.is_empty() || column.is_some() {
                "tr"
            } else {
                "tr class=focus"
            };
            build_element(
                opening_tag,
                header_cells + Html::from_iter(cells) + build_element("td", annotation),
            )
        };
        build_element(
            "tbody",
            rows.iter()
                .enumerate()
                .map(build_table_row)
                .collect::<Html>(),
        )
    };
    let experiments = observed
        .experiments
        .iter()
        .map(|experiment| format_truncated_word(experiment));
    let headings = [String::new(), "E:".to_owned()]
        .into_iter()
        .chain(experiments)
        .chain([String::new()]);
    let mut legend = TABLE_LEGEND.to_owned();
    if matches!(marks, TableMarks::NewCells { .. }) {
        legend += " The highlighted entries are new.";
    }
    if observed.omitted_rows + observed.omitted_experiments > 0 {
        let (rows, columns) = (
            format_count(observed.omitted_rows, "row"),
            format_count(observed.omitted_experiments, "column"),
        );
        legend += &format!(" The table leaves out {rows} and {columns}.");
    }
    let parts = [
        build_section("S", &observed.access_rows),
        build_section("S·Σ", &observed.successor_rows),
    ];
    build_element("h2", "Observation table")
        + build_table(headings, parts)
        + build_element("p class='quiet narrow'", legend)
}

/// Returns the annotation of the row of `row_word`, and the column in which that row shows the
/// defect.
fn annotate_row<'d>(defect: &'d Defect, row_word: &[String]) -> (String, Option<&'d Word>) {
    match defect {
        Defect::NotClosed { word } if word == row_word => ("◀ like no row of S".to_owned(), None),
        Defect::NotConsistent {
            first,
            second,
            input,
            experiment,
        } => {
            let in_pair = |word: &[String]| word == first || word == second;
            let is_successor = row_word
                .split_last()
                .is_some_and(|(last, start)| last == input && in_pair(start));
            let annotations = [
                in_pair(row_word).then(|| "◀ equal rows".to_owned()),
                is_successor.then(|| format!("◀ differ after {}", format_word(&[input]))),
            ];
            (
                annotations
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" "),
                is_successor.then_some(experiment),
            )
        }
        Defect::NotClosed { .. } => Default::default(),
    }
}
