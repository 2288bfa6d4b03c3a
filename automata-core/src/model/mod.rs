//! A machine with its counts, rules and reading options.

mod counts;
mod definition;
mod frequencies;
mod reading;
mod rule;
pub(crate) mod rule_monitor;
mod support;

pub use counts::Counts;
pub use definition::Model;
pub use frequencies::Frequencies;
pub(crate) use frequencies::{EventFrequency, PairFrequency};
pub use reading::{DateOrder, Lifecycle, NamingVersion, Reading, ServiceNaming};
pub use rule::{Constraint, Relation, Rule, Separation};
pub use rule_monitor::RuleMonitor;
pub use support::SupportLabels;
