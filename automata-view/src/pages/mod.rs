//! Self-contained HTML pages.

mod html;
mod replay;
mod report;
pub(crate) mod verification;
mod viewer;

pub use replay::Replay;
pub use report::{CheckResults, render_report};
pub use viewer::viewer;
