//! Learned machines as models, with a note that states the verdict.

use automata_core::{Machine, Model};

use crate::results::{Learned, Verdict};

/// Saved checkpoints are recognised by this text, so it must not change.
const UNFINISHED_NOTE: &str = "Unfinished: this is a hypothesis from a run that had not ended.";

impl Learned {
    /// Builds the model to save, with its method and verdict. It includes no query cost, so equal
    /// machines give identical files.
    pub fn to_model(&self) -> Model {
        let note = match self.verdict {
            Verdict::Proved => "Proved equivalent to the model that it was learned from.",
            Verdict::Tested { .. } => "Tested against the system, not proved.",
            Verdict::Unfinished(_) => UNFINISHED_NOTE,
        };
        let mut model = Model::new(&self.machine);
        model.method = Some(self.method.get_name().to_owned());
        model.notes = vec![note.to_owned()];
        model
    }
}

/// Builds the model of an intermediate `hypothesis`, with a note that it is unfinished.
pub fn build_unfinished_model(hypothesis: &Machine) -> Model {
    let mut model = Model::new(hypothesis);
    model.notes = vec![UNFINISHED_NOTE.to_owned()];
    model
}

/// Whether `model` is the hypothesis of an unfinished run.
pub fn is_unfinished_model(model: &Model) -> bool {
    model.notes == [UNFINISHED_NOTE]
}
