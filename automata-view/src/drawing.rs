//! The content of a diagram, independent of layout and file format.

use crate::text;

/// Height of one line of text, in pixels.
pub(crate) const LINE_HEIGHT: f64 = 16.0;
/// Height of one row of a block, in pixels.
pub(crate) const BLOCK_ROW_HEIGHT: f64 = 21.0;
/// The distance between a block's frame, state markers and rows, in pixels.
pub(crate) const BLOCK_PADDING: f64 = 6.0;

/// Nodes and edges with their text. The first node is the start state.
#[derive(Clone, Debug, Default)]
pub(crate) struct Drawing {
    pub title: String,
    pub nodes: Vec<Node>,
    /// In descending order of importance: the layout keeps the first edges pointing forward.
    pub edges: Vec<Edge>,
    /// The caption under the diagram: its legend and what it omits.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// The id by which a page's script finds this state.
    pub id: u32,
    pub name: String,
    /// Text under the name. A node with text is drawn as a rounded rectangle.
    pub lines: Vec<TextLine>,
    /// The number of its transitions that the diagram omits.
    pub hidden_transition_count: usize,
    pub accepting: bool,
    pub classes: Vec<StyleClass>,
    pub tooltip: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Edge {
    /// Indices into [`Drawing::nodes`].
    pub from: usize,
    pub to: usize,
    pub lines: Vec<TextLine>,
    /// The relative stroke width, from 0 for the thinnest edge to 1 for the widest.
    pub weight: f64,
    pub classes: Vec<StyleClass>,
    pub tooltip: Vec<String>,
}

/// One line of a label: primary text, followed by secondary text in a muted style.
#[derive(Clone, Debug, Default)]
pub(crate) struct TextLine {
    pub primary: String,
    pub secondary: String,
    pub classes: Vec<StyleClass>,
    /// In a block, the state whose rows start at this line.
    pub state: Option<Box<StateMarker>>,
    /// In a collapsed drawing, the ids of the source and target states of this line's step.
    pub endpoints: Option<(u32, u32)>,
}

/// A state inside a block. Its fields have the same meanings as those of a [`Node`].
#[derive(Clone, Debug)]
pub(crate) struct StateMarker {
    pub id: u32,
    pub name: String,
    pub hidden_transition_count: usize,
    pub accepting: bool,
    pub tooltip: Vec<String>,
}

impl StateMarker {
    /// Formats the text that follows the name: empty, or a space and `+n`.
    pub(crate) fn format_hidden_count(&self) -> String {
        match self.hidden_transition_count {
            0 => String::new(),
            count => format!(" +{count}"),
        }
    }
}

impl Drawing {
    pub(crate) fn is_collapsed(&self) -> bool {
        self.nodes.first().is_some_and(Node::is_block)
    }
}

/// The visual style of an element. Each differs in shape or stroke as well as in colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum StyleClass {
    /// An edge outside the spanning tree.
    Minor,
    /// An edge with a low count.
    Rare,
    Removed,
    Added,
    /// An element that the accompanying text refers to.
    Focus,
    Failure,
    Red,
    Blue,
    /// A negative trace ends in the state.
    Rejecting,
    /// An element that occupies space in the layout but is not yet shown.
    Placeholder,
}

impl StyleClass {
    pub(crate) fn get_css_class(self) -> &'static str {
        match self {
            Self::Minor | Self::Rare => "minor",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Focus => "focus",
            Self::Failure => "failure",
            Self::Red => "red",
            Self::Blue => "blue",
            Self::Rejecting => "rejecting",
            Self::Placeholder => "unborn",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Size {
    pub width: f64,
    pub height: f64,
}

impl Size {
    pub(crate) fn from_lines(lines: &[TextLine]) -> Self {
        let widths = lines
            .iter()
            .map(|line| text::measure_width(&line.primary) + text::measure_width(&line.secondary));
        Self {
            width: widths.fold(0.0, f64::max),
            height: LINE_HEIGHT * lines.len() as f64,
        }
    }
}

impl TextLine {
    pub(crate) fn from_primary(text: impl Into<String>) -> Self {
        Self {
            primary: text.into(),
            ..Self::default()
        }
    }

    pub(crate) fn from_secondary(text: impl Into<String>) -> Self {
        Self {
            secondary: text.into(),
            ..Self::default()
        }
    }
}

impl Node {
    /// Whether the node is a chain of states, which its lines mark, instead of one state.
    pub(crate) fn is_block(&self) -> bool {
        self.lines.first().is_some_and(|line| line.state.is_some())
    }

    /// Returns the common width of a block's state markers.
    pub(crate) fn compute_marker_width(&self) -> f64 {
        let markers = self.lines.iter().filter_map(|line| line.state.as_ref());
        let widths = markers.map(|marker| {
            text::measure_width(&marker.name) * 1.08
                + text::measure_width(&marker.format_hidden_count())
        });
        widths.fold(0.0, f64::max) + 14.0
    }

    pub(crate) fn is_round(&self) -> bool {
        self.lines.is_empty()
            && !self.classes.contains(&StyleClass::Red)
            && text::measure_width(&self.name) < 44.0
    }

    pub(crate) fn format_hidden_count(&self) -> String {
        if self.hidden_transition_count > 0 {
            format!("+{}", self.hidden_transition_count)
        } else {
            String::new()
        }
    }

    pub(crate) fn compute_size(&self) -> Size {
        if self.is_block() {
            let text_width = Size::from_lines(&self.lines).width;
            return Size {
                width: self.compute_marker_width() + text_width + 3.0 * BLOCK_PADDING,
                height: BLOCK_ROW_HEIGHT * self.lines.len() as f64 + 2.0 * BLOCK_PADDING,
            };
        }
        let ring_width = if self.accepting { 4.0 } else { 0.0 };
        // Names are set in bold, which is wider.
        let name_width = text::measure_width(&self.name) * 1.08;
        if self.lines.is_empty() {
            let height = if self.hidden_transition_count > 0 {
                46.0
            } else {
                38.0
            };
            let width = (name_width.max(text::measure_width(&self.format_hidden_count())) + 16.0)
                .max(height);
            return Size {
                width,
                height: if self.is_round() { width } else { height },
            };
        }
        let body = Size::from_lines(&self.lines);
        Size {
            width: body
                .width
                .max(name_width + text::measure_width(&self.format_hidden_count()) + 4.0)
                + 16.0
                + ring_width,
            height: body.height + LINE_HEIGHT + 10.0 + ring_width,
        }
    }
}

impl Edge {
    pub(crate) fn compute_label_size(&self) -> Size {
        let text = Size::from_lines(&self.lines);
        Size {
            width: text.width + 8.0,
            height: text.height + 4.0,
        }
    }

    pub(crate) fn compute_stroke_width(&self) -> f64 {
        1.2 + 4.8 * self.weight
    }
}
