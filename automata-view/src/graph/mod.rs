//! Selects the content of a diagram.
//!
//! A [`TransitionGraph`] is ranked once into a [`RankedGraph`], which can then be drawn at any
//! [`DetailLevel`], or collapsed into blocks.

mod blocks;
mod builder;
mod label;
mod matching;
mod notes;
mod overlay;
mod ranked_graph;
mod ranking;
mod step_ranking;
mod steps;
mod transition_graph;

pub(crate) use blocks::{BlockLimits, build_collapsed_drawing};
pub(crate) use builder::build_drawing;
pub(crate) use label::{DisplayNames, format_name_list, get_change_sign};
pub(crate) use overlay::build_overlay;
pub(crate) use ranked_graph::{DetailLevel, DiagramStyle, Highlight, RankedGraph};
pub(crate) use step_ranking::StepRanking;
pub(crate) use transition_graph::TransitionGraph;
