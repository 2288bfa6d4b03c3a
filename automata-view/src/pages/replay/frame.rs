//! One frame of a replay.

use automata_core::text::format_word;

use crate::drawing::Drawing;
use crate::layout::Layout;
use crate::pages::html::{Html, build_element};
use crate::text::truncate_middle;

const MAX_SENTENCE_BYTES: usize = 400;
pub(super) const MAX_WORD_BYTES: usize = 120;
/// The fit scale below which a diagram is too large for the page at a legible text size.
pub(super) const MIN_FIT_SCALE: f64 = 0.95;

pub(super) fn format_truncated_word(inputs: &[String]) -> String {
    truncate_middle(&format_word(inputs), MAX_WORD_BYTES)
}

/// What the page shows at one step.
pub(super) struct Frame {
    pub sentence: String,
    pub diagram: RenderedDiagram,
    pub panel: Html,
}

#[derive(Clone, Default)]
pub(super) struct RenderedDiagram {
    pub svg: Html,
    pub notes: String,
}

impl RenderedDiagram {
    pub(super) fn new(drawing: &Drawing, layout: &Layout) -> Self {
        Self {
            svg: Html::from_drawing(drawing, layout),
            notes: drawing.notes.join(" "),
        }
    }
}

impl Frame {
    pub(super) fn into_html(self) -> Html {
        let sentence = build_element(
            "p class=sentence",
            Html::from_sentence(&truncate_middle(&self.sentence, MAX_SENTENCE_BYTES)),
        );
        let RenderedDiagram { svg, notes } = self.diagram;
        build_element(
            "template",
            sentence
                + svg
                + build_element("p class=notes", notes)
                + build_element("div class=panel", self.panel),
        )
    }
}
