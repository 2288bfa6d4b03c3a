//! A page that steps through a learner's run.
//!
//! Every frame is rendered here from the reported steps. The page's script only switches between
//! frames.

mod fold;
mod frame;
mod graph;
mod merging;
mod querying;
mod result;
mod tree;
mod trials;

use automata_core::steps::{Introduction, MergeStep, TableStep};
use automata_core::text::format_count;
use automata_core::{Model, Observer, Step};

use self::frame::Frame;
use crate::error::Error;
use crate::options::Options;
use crate::pages::html::{Html, build_element, build_note};

/// The size limit of a replay, counted in states, edges and table rows. It allows a few hundred
/// frames of a small run, and a page of a few megabytes.
const MAX_TOTAL_COST: usize = 12_000;
/// The cost of a step in addition to its content.
const BASE_STEP_COST: usize = 25;

/// An [`Observer`] that records a learner's steps for a page. At its size limit it stops requesting
/// steps, and the learner continues at full speed.
#[derive(Debug, Default)]
pub struct Replay {
    steps: Vec<Step>,
    total_cost: usize,
    introduction: Option<Introduction>,
}

impl Observer for Replay {
    fn is_step_reporting_enabled(&self) -> bool {
        self.total_cost < MAX_TOTAL_COST
    }

    fn on_step(&mut self, step: &Step) {
        if self.is_step_reporting_enabled() {
            self.total_cost += estimate_step_cost(step);
            self.steps.push(step.clone());
        }
    }
}

fn estimate_step_cost(step: &Step) -> usize {
    match step {
        // Learners report few traces. Their cost is low so that the capacity remains for the
        // rounds.
        Step::Merge(MergeStep::TraceAdded { .. }) => 1,
        Step::Merge(MergeStep::Round(round)) => {
            3 * BASE_STEP_COST + 2 * round.graph.edges.len() + round.trials.len()
        }
        Step::Table(TableStep::Table { table, .. }) => {
            let row_count = table.access_rows.len() + table.successor_rows.len();
            BASE_STEP_COST + row_count + row_count * table.experiments.len() / 10
        }
        Step::Table(TableStep::Hypothesis { machine, .. }) => {
            BASE_STEP_COST + machine.get_transition_count()
        }
        _ => BASE_STEP_COST,
    }
}

impl Replay {
    /// Sets the description of the method, with which the page opens.
    pub fn set_introduction(&mut self, introduction: Introduction) {
        self.introduction = Some(introduction);
    }

    /// Renders one HTML document that replays the recorded steps and ends with the `learned` model.
    pub fn to_html(&self, learned: &Model, options: &Options) -> Result<String, Error> {
        let (mut merge_steps, mut query_steps) = (Vec::new(), Vec::new());
        for step in &self.steps {
            match step {
                Step::Merge(step) => merge_steps.push(step),
                Step::Table(step) => query_steps.push(step),
            }
        }
        let introduction = self.introduction.clone().unwrap_or_default();
        let mut frames = merging::build_frames(&merge_steps, introduction.score.as_deref())?;
        frames.extend(querying::build_frames(&query_steps)?);
        let missing_steps_note = self.describe_missing_steps(frames.len());
        frames.push(result::build_frame(
            &self.steps,
            learned,
            options,
            missing_steps_note.as_deref(),
        )?);

        if let (Some(_), Some(first)) = (&self.introduction, frames.first_mut()) {
            first.panel = build_element("h2", introduction.method.as_str())
                + build_element("p id=idea", introduction.idea)
                + std::mem::take(&mut first.panel);
        }

        let parts = [
            ("method", introduction.method.into()),
            ("title", options.title.as_str().into()),
            (
                "cut",
                missing_steps_note.map(build_note).unwrap_or_default(),
            ),
            ("frames", frames.into_iter().map(Frame::into_html).collect()),
        ];
        let body = Html::from_template(include_str!("../../../assets/replay.html"), &parts);
        Ok(body.into_page(
            &options.title,
            "split replay",
            &[include_str!("../../../assets/replay.js")],
        ))
    }

    /// Returns a note if the replay is empty or truncated.
    fn describe_missing_steps(&self, frame_count: usize) -> Option<String> {
        match self.steps.last() {
            Some(
                Step::Merge(MergeStep::Finished { .. }) | Step::Table(TableStep::Finished { .. }),
            ) => None,
            None => Some("This method reported no steps to replay.".to_owned()),
            Some(_) if self.is_step_reporting_enabled() => None,
            Some(_) => Some(format!(
                "The run was too long to replay, so it is cut after {}; the learning went on.",
                format_count(frame_count, "step")
            )),
        }
    }
}
