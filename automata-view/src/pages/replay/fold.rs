//! The joins of a fold that a replay lists and draws.

use automata_core::NodeId;
use automata_core::steps::{Decision, Round};
use automata_core::text::format_count;

use super::frame::format_truncated_word;
use super::graph::format_state_name;
use crate::pages::html::{Html, build_element, build_note, build_table};

/// The maximum number of listed joins. Both states of each must fit in the diagram.
const MAX_LISTED_JOINS: usize = 5;

struct Join {
    /// The events that lead from the merged states to these two.
    suffix: Vec<String>,
    kept: NodeId,
    removed: NodeId,
}

/// The shallowest joins of a round's merge. It is empty for a promotion.
#[derive(Default)]
pub(super) struct Fold {
    joins: Vec<Join>,
    total_count: usize,
}

impl Fold {
    pub(super) fn new(round: &Round) -> Self {
        let Decision::Merge {
            blue,
            red,
            fold,
            join_count,
            ..
        } = &round.decision
        else {
            return Self::default();
        };
        let mut joins = vec![Join {
            suffix: Vec::new(),
            kept: red.id,
            removed: blue.id,
        }];
        let is_in_graph = |id: NodeId| round.graph.nodes.iter().any(|node| node.id == id);
        for index in 0..MAX_LISTED_JOINS {
            let Some(parent) = joins.get(index) else {
                break;
            };
            let edges = round.graph.edges.iter();
            let children: Vec<Join> = edges
                .filter(|edge| edge.from == parent.removed)
                .filter_map(|edge| {
                    let &(kept, removed) = fold.iter().find(|join| join.1 == edge.to)?;
                    is_in_graph(kept).then(|| Join {
                        suffix: [&parent.suffix[..], std::slice::from_ref(&edge.input)].concat(),
                        kept,
                        removed,
                    })
                })
                .collect();
            joins.extend(children);
        }
        joins.truncate(MAX_LISTED_JOINS);
        Self {
            joins,
            total_count: *join_count,
        }
    }

    pub(super) fn list_kept_states(&self) -> Vec<NodeId> {
        self.joins.iter().map(|join| join.kept).collect()
    }

    /// Returns both states of each join, starting with the merged pair.
    pub(super) fn list_states(&self) -> Vec<NodeId> {
        let joins = self.joins.iter();
        joins.flat_map(|join| [join.removed, join.kept]).collect()
    }

    /// Builds a table of the joins. The page's script highlights the states of a selected row.
    pub(super) fn build_section(&self) -> Html {
        if self.joins.is_empty() {
            return Html::default();
        }
        let rows = self.joins.iter().map(|join| {
            let cells = [
                format_truncated_word(&join.suffix),
                format_state_name(join.removed),
                format_state_name(join.kept),
            ];
            let (removed, kept) = (join.removed.0, join.kept.0);
            build_element(
                &format!("tr tabindex=0 data-states='{removed} {kept}'"),
                Html::from_iter(cells.map(|cell| build_element("td", cell))),
            )
        });
        let mut note = "States that the same events reach from the merged pair are joined too. \
                        Select a row to highlight it in the picture."
            .to_owned();
        if self.total_count > self.joins.len() {
            let unlisted = format_count(self.total_count - self.joins.len(), "more join");
            note += &format!(" Not listed: {unlisted}.");
        }
        build_element("h2", "The fold")
            + build_table(["After", "State", "Joins"], rows)
            + build_note(note)
    }
}
