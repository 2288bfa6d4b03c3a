//! The DOT attributes that affect the parsed machine.

use std::ops::Index;

use hashbrown::DefaultHashBuilder;
use indexmap::IndexSet;

use super::label::Label;
use super::lexer::Id;

/// An index into [`ValueTable`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ValueId(u32);

/// Interned attribute values. Many edges share few labels, and one default value can apply to all
/// of them.
#[derive(Default)]
pub(super) struct ValueTable<'a> {
    values: IndexSet<Id<'a>, DefaultHashBuilder>,
    /// Whether another tool wrote the file. Our own labels have no markup.
    pub(super) is_foreign: bool,
}

impl<'a> ValueTable<'a> {
    fn intern_value(&mut self, value: Id<'a>) -> ValueId {
        ValueId(self.values.insert_full(value).0 as u32)
    }

    pub(super) fn get_label(&self, attributes: &Attributes) -> Option<Label<'_>> {
        let id = &self[attributes.labeling.label?];
        // Graphviz writes `\N`, the node's name, as the default label.
        (!self.is_foreign || id.text != "\\N").then(|| Label::new(id, self.is_foreign))
    }
}

impl<'a> Index<ValueId> for ValueTable<'a> {
    type Output = Id<'a>;

    fn index(&self, value_id: ValueId) -> &Id<'a> {
        &self.values[value_id.0 as usize]
    }
}

/// The attributes that determine an edge's inputs and outputs.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct LabelAttributes {
    label: Option<ValueId>,
    pub(super) exact_input: Option<ValueId>,
    pub(super) exact_output: Option<ValueId>,
    pub(super) is_invisible: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub(super) labeling: LabelAttributes,
    pub(super) exact_name: Option<ValueId>,
    pub(super) count: Option<u64>,
    pub(super) durations: Option<ValueId>,
    double_shape: bool,
    has_double_outline: bool,
    is_shapeless: bool,
}

impl Attributes {
    pub(super) fn set_attribute<'a>(
        &mut self,
        key: &str,
        value: Id<'a>,
        values: &mut ValueTable<'a>,
    ) {
        let value_equals = |name: &str| value.text.eq_ignore_ascii_case(name);
        match key {
            "label" => self.labeling.label = Some(values.intern_value(value)),
            "exact_input" => self.labeling.exact_input = Some(values.intern_value(value)),
            "exact_output" => self.labeling.exact_output = Some(values.intern_value(value)),
            "exact_name" => self.exact_name = Some(values.intern_value(value)),
            "durations" => self.durations = Some(values.intern_value(value)),
            "count" | "ends" => self.count = value.text.parse().ok(),
            "peripheries" => {
                self.has_double_outline = value.text.parse().is_ok_and(|count: u32| count > 1)
            }
            "style" => self.labeling.is_invisible = value.text.contains("invis"),
            "shape" => {
                self.double_shape = ["doublecircle", "doubleoctagon", "tripleoctagon"]
                    .into_iter()
                    .any(value_equals);
                self.is_shapeless = ["none", "point", "plain", "plaintext"]
                    .into_iter()
                    .any(value_equals);
            }
            _ => {}
        }
    }

    pub(super) fn is_accepting(&self) -> bool {
        self.double_shape || self.has_double_outline
    }

    pub(super) fn is_hidden(&self) -> bool {
        self.is_shapeless || self.labeling.is_invisible
    }
}
