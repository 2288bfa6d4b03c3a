//! Parsing a model file of any format and kind.

use super::ParseError;
use super::dot::is_stochastic_graph;
use super::stochastic_json::has_stochastic_kind;
use crate::stochastic::{AnyKind, AnyModel, StochasticModel};
use crate::{Kind, Model};

impl AnyModel {
    /// Parses `text` as JSON or DOT, detected from its content. `kind` is as for
    /// [`Model::from_dot`]. With [`AnyKind::Stochastic`], a Mealy file may have several outputs for
    /// a state and input, which are equally likely, and the result is always stochastic.
    pub fn parse(text: &str, kind: Option<AnyKind>) -> Result<AnyModel, ParseError> {
        let deterministic_kind = kind.and_then(AnyKind::to_deterministic);
        let is_forced = kind == Some(AnyKind::Stochastic);
        // The deterministic parsers run first, so that a deterministic file is parsed only once.
        let model = if text.trim_start().starts_with('{') {
            match Model::from_json(text) {
                Err(_) if has_stochastic_kind(text) => {
                    AnyModel::Stochastic(StochasticModel::from_json(text)?)
                }
                result => AnyModel::Deterministic(result?),
            }
        } else {
            let result = Model::from_dot(text, deterministic_kind);
            if (is_forced || result.is_err()) && is_stochastic_graph(text, kind) {
                AnyModel::Stochastic(StochasticModel::from_dot(text)?)
            } else {
                AnyModel::Deterministic(result?)
            }
        };
        Ok(if is_forced {
            AnyModel::Stochastic(model.into_stochastic())
        } else {
            model
        })
    }
}

impl Model {
    /// Parses `text` as JSON or DOT, detected from its content. `kind` is as for
    /// [`Model::from_dot`]. A stochastic model is an error; see [`AnyModel::parse`].
    pub fn parse(text: &str, kind: Option<Kind>) -> Result<Model, ParseError> {
        match AnyModel::parse(text, kind.map(AnyKind::Deterministic))? {
            AnyModel::Deterministic(model) => Ok(model),
            AnyModel::Stochastic(_) => Err(ParseError::new(
                1,
                "the model is a stochastic machine, and a DFA, a Moore machine or a Mealy machine \
                 is required here",
            )),
        }
    }
}
