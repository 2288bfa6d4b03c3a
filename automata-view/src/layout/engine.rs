//! Computes positions with the layout engine.
//!
//! The engine receives only box sizes, so no user text passes through it. Every edge label is a
//! separate node in the middle of its edge, so labels cannot overlap and each is unambiguously
//! attached to one edge.

use std::fmt::Write;

use serde::Deserialize;

use super::geometry::{Direction, EdgeRoute, Layout, Point};
use super::loops;
use crate::drawing::{Drawing, Edge, Size, StyleClass};
use crate::error::Error;

const POINTS_PER_INCH: f64 = 72.0;
/// The minimum distance between a state and the labels before and after it, in pixels.
const RANK_SEPARATION: f64 = 19.0;
/// The extra distance between a state and its self-loop's label, in pixels.
const SELF_LOOP_PADDING: f64 = 12.0;

/// The orientation of an edge relative to the layout direction.
#[derive(Clone, Copy)]
enum EdgeOrientation {
    Forward,
    Backward,
    /// A self-loop with its label beside the state, in the given direction.
    SelfLoop(Point),
    /// A self-loop routed to a label node and back, since the engine reserves no space for a large
    /// loop label.
    ExtendedSelfLoop,
}

pub(super) fn compute_layout(drawing: &Drawing, direction: Direction) -> Result<Layout, Error> {
    let orientations = orient_edges(drawing, direction);
    let json = run_engine(&build_dot_source(drawing, &orientations, direction))?;
    let mut layout = serde_json::from_str::<EngineOutput>(&json)
        .ok()
        .and_then(|output| output.to_layout(drawing, &orientations, direction))
        .ok_or_else(|| Error::Layout("the layout engine's output is incomplete".into()))?;
    for index in (0..orientations.len())
        .filter(|&index| matches!(orientations[index], EdgeOrientation::SelfLoop(_)))
    {
        loops::reposition_self_loop(drawing, &mut layout, index);
    }
    Ok(layout)
}

#[cfg(feature = "layout")]
fn run_engine(source: &str) -> Result<String, Error> {
    graphviz_pure::render_dot(source, "dot", "json0")
        .map(graphviz_pure::Rendered::into_output)
        .map_err(|error| Error::Layout(error.to_string()))
}

#[cfg(not(feature = "layout"))]
fn run_engine(_source: &str) -> Result<String, Error> {
    Err(Error::Layout(
        "automata-view was built without its `layout` feature".into(),
    ))
}

/// Chooses which edges are reversed to make the graph acyclic. Earlier edges have priority for
/// pointing forward.
fn orient_edges(drawing: &Drawing, direction: Direction) -> Vec<EdgeOrientation> {
    let mut successors = vec![Vec::new(); drawing.nodes.len()];
    let get_extent_along_flow = |size: Size| {
        if direction == Direction::Down {
            size.height
        } else {
            size.width
        }
    };
    let side = if direction == Direction::Down {
        Point { x: 1.0, y: 0.0 }
    } else {
        Point { x: 0.0, y: -1.0 }
    };
    let mut orient = |edge: &Edge| {
        if edge.from == edge.to {
            let overhang = (get_extent_along_flow(edge.compute_label_size())
                - get_extent_along_flow(drawing.nodes[edge.from].compute_size()))
                / 2.0;
            return if overhang < RANK_SEPARATION - 2.0 {
                EdgeOrientation::SelfLoop(side)
            } else {
                EdgeOrientation::ExtendedSelfLoop
            };
        }
        // A minor edge follows the node order; otherwise it would add ranks to the layout.
        let is_reversed =
            edge.to == 0 || (edge.classes.contains(&StyleClass::Minor) && edge.to < edge.from);
        let (mut upper, mut lower) = if is_reversed {
            (edge.to, edge.from)
        } else {
            (edge.from, edge.to)
        };
        if is_reachable(&successors, lower, upper) {
            (upper, lower) = (lower, upper);
        }
        successors[upper].push(lower);
        if upper == edge.from {
            EdgeOrientation::Forward
        } else {
            EdgeOrientation::Backward
        }
    };
    drawing.edges.iter().map(&mut orient).collect()
}

fn is_reachable(successors: &[Vec<usize>], from: usize, to: usize) -> bool {
    let mut seen = vec![false; successors.len()];
    let mut stack = vec![from];
    while let Some(node) = stack.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            stack.extend(&successors[node]);
        }
    }
    seen[to]
}

fn build_dot_source(
    drawing: &Drawing,
    orientations: &[EdgeOrientation],
    direction: Direction,
) -> String {
    let rankdir = if direction == Direction::Down {
        "TB"
    } else {
        "LR"
    };
    // Screens are wider than they are tall, so a horizontal layout gets more separation.
    let ranksep = if direction == Direction::Down {
        RANK_SEPARATION
    } else {
        1.4 * RANK_SEPARATION
    } / POINTS_PER_INCH;
    let mut dot = format!(
        "digraph {{ rankdir={rankdir}; ranksep={ranksep:.3}; nodesep=0.2; nslimit=8;\n\
         node [label=\"\", shape=box, fixedsize=true]; edge [dir=none];\n"
    );
    for (index, node) in drawing.nodes.iter().enumerate() {
        let shape = if node.is_round() { "ellipse" } else { "box" };
        let _ = writeln!(
            dot,
            "n{index} [shape={shape}, {}];",
            format_size_attributes(node.compute_size())
        );
    }
    for (index, (edge, &orientation)) in drawing.edges.iter().zip(orientations).enumerate() {
        write_edge(&mut dot, index, edge, orientation);
    }
    dot + "}"
}

fn format_size_attributes(size: Size) -> String {
    let (width, height) = (size.width / POINTS_PER_INCH, size.height / POINTS_PER_INCH);
    format!("width={width:.3}, height={height:.3}")
}

/// Writes an edge as two halves, numbered from its tail. A self-loop only reserves space for its
/// label.
fn write_edge(dot: &mut String, index: usize, edge: &Edge, orientation: EdgeOrientation) {
    let Edge { from, to, .. } = edge;
    let size = edge.compute_label_size();
    let edge_weight = if edge.classes.contains(&StyleClass::Minor) {
        1.0
    } else {
        2.0 + 20.0 * edge.weight
    };
    let first_half = format!("id={}, weight={edge_weight:.0}", 2 * index);
    let arrow_size = 0.75 + 0.4 * edge.weight;
    let second_half = format!(
        "id={}, weight={edge_weight:.0}, arrowsize={arrow_size:.2}",
        2 * index + 1
    );
    let label = format!("l{index} [{}];", format_size_attributes(size));
    let _ = match orientation {
        EdgeOrientation::Forward => writeln!(
            dot,
            "{label} n{from} -> l{index} [{first_half}]; l{index} -> n{to} [{second_half}, dir=forward];"
        ),
        EdgeOrientation::Backward => writeln!(
            dot,
            "{label} n{to} -> l{index} [{second_half}, dir=back]; l{index} -> n{from} [{first_half}];"
        ),
        EdgeOrientation::ExtendedSelfLoop => writeln!(
            dot,
            "{label} n{from} -> l{index} [id={}, weight=50, minlen=2];",
            2 * index
        ),
        EdgeOrientation::SelfLoop(side) => writeln!(
            dot,
            "n{from} -> n{to} [{first_half}, label=<<table border=\"0\" cellspacing=\"0\">\
             <tr><td width=\"{:.0}\" height=\"{:.0}\"></td></tr></table>>];",
            size.width + SELF_LOOP_PADDING * side.x.abs(),
            size.height + SELF_LOOP_PADDING * side.y.abs()
        ),
    };
}

/// The engine's JSON output. Its objects are in declaration order.
#[derive(Deserialize)]
struct EngineOutput {
    bb: String,
    objects: Vec<EngineNode>,
    edges: Vec<EngineEdge>,
}

#[derive(Deserialize)]
struct EngineNode {
    pos: String,
}

#[derive(Deserialize)]
struct EngineEdge {
    id: String,
    pos: String,
    lp: Option<String>,
}

impl EngineOutput {
    fn to_layout(
        &self,
        drawing: &Drawing,
        orientations: &[EdgeOrientation],
        direction: Direction,
    ) -> Option<Layout> {
        let mut corner = self.bb.split(',').skip(2).map(|number| number.parse().ok());
        let size = Size {
            width: corner.next()??,
            height: corner.next()??,
        };
        let parse_point = |text: &str| {
            let (x, y) = text.split_once(',')?;
            Some(Point {
                x: x.parse().ok()?,
                y: size.height - y.parse::<f64>().ok()?,
            })
        };
        let mut positions = self.objects.iter().map(|object| parse_point(&object.pos));
        let centres: Vec<Point> = positions
            .by_ref()
            .take(drawing.nodes.len())
            .collect::<Option<_>>()?;

        let mut halves = vec![None; 2 * drawing.edges.len()];
        for half in &self.edges {
            *halves.get_mut(half.id.parse::<usize>().ok()?)? = Some(half);
        }
        let mut routes = Vec::new();
        for ((halves, &orientation), edge) in halves.chunks(2).zip(orientations).zip(&drawing.edges)
        {
            let label = match orientation {
                EdgeOrientation::SelfLoop(side) => parse_point(halves[0]?.lp.as_ref()?)?
                    .translate_by(side, SELF_LOOP_PADDING / 2.0),
                _ => positions.next()??,
            };
            if edge.from == edge.to {
                let (node, centre) = (&drawing.nodes[edge.from], *centres.get(edge.from)?);
                routes.push(loops::route_self_loop(node, centre, edge, label));
                continue;
            }
            // An arrowhead's tip comes first, as `e,x,y` or `s,x,y`.
            let (tip, second) = halves[1]?.pos.get(2..)?.split_once(' ')?;
            let parse_spline =
                |text: &str| text.split(' ').map(parse_point).collect::<Option<Vec<_>>>();
            let mut splines = vec![parse_spline(&halves[0]?.pos)?, parse_spline(second)?];
            if matches!(orientation, EdgeOrientation::Backward) {
                splines.iter_mut().for_each(|points| points.reverse());
            }
            routes.push(EdgeRoute {
                splines,
                tip: parse_point(tip)?,
                label,
            });
        }
        Some(Layout {
            origin: Point::default(),
            size,
            centres,
            routes,
            direction,
        })
    }
}
