//! The graph attribute that stores a model's metadata.

use serde::{Deserialize, Serialize};

use crate::timing::Timing;
use crate::{Frequencies, Kind, Reading, Rule};

/// The graph attribute that contains [`Metadata`] as JSON.
pub(super) const METADATA_ATTRIBUTE: &str = "statelearn";

/// The model's data other than nodes and edges. Other tools ignore it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Metadata {
    pub(super) version: u32,
    pub(super) kind: Kind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) method: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) notes: Vec<String>,
    #[serde(default)]
    pub(super) reading: Reading,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) rules: Vec<Rule>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) unused_inputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) timing: Option<Timing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) frequencies: Option<Frequencies>,
}
