//! The durations of a machine's transitions, and the limits above which a step is slow.
//!
//! A step's duration is the time from the previous event of its trace to its own event.
//!
//! ```
//! use automata_core::check::Checker;
//! use automata_core::timing::Timing;
//! use automata_core::{Label, Model, PrefixTree, Sample, Trace};
//!
//! let mut sample = Sample::new();
//! let events = ["request", "reply"].map(|name| sample.names.events.intern_name(name));
//! let untimed = Trace::new(&events, Label::Positive);
//! for milliseconds in 10..110 {
//!     let durations = &[Trace::UNKNOWN_DURATION, milliseconds * 1_000_000];
//!     sample.add_trace(Trace { durations, ..untimed });
//! }
//! let mut model = Model::new(&PrefixTree::new(&sample)?.to_machine());
//! model.timing = Timing::estimate_from_sample(&model.machine, &sample, &[], 0.01);
//!
//! let slow = Trace { durations: &[Trace::UNKNOWN_DURATION, 3_000_000_000], ..untimed };
//! assert!(Checker::new(&model).check(&sample.names, &slow).is_some());
//! # Ok::<(), automata_core::SampleError>(())
//! ```

mod definition;
mod estimate;
pub(crate) mod seconds;
mod sketch;

pub use definition::{DurationSummary, MissingDurations, Timing, TransitionTiming};
pub use sketch::DurationSketch;
