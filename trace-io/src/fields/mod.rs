//! Named fields, as tables and JSON objects have them, and the role of each.

mod inference;
mod labels;
mod names;
mod roles;
mod row;
mod values;

pub(crate) use labels::{LabelReader, parse_count_field, parse_label_field};
pub(crate) use names::is_message_name;
pub(crate) use roles::{FieldRoles, build_missing_field_error};
