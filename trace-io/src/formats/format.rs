//! The trait that a trace format implements.

use automata_core::Reading;

use crate::{Error, Input, Sink};

/// A trace file format. It receives decompressed and decoded text, and the [`Sink`] groups, sorts
/// and counts the events that it parses.
///
/// ```
/// use trace_io::{Error, Event, Format, Input, Reader, Registry, Sink, Source};
///
/// /// Lines such as `alice -> login`.
/// struct Arrows;
///
/// impl Format for Arrows {
///     fn name(&self) -> &str {
///         "arrows"
///     }
///
///     fn recognise(&self, head: &str, _options: &trace_io::Reading) -> bool {
///         head.lines().next().is_some_and(|line| line.contains(" -> "))
///     }
///
///     fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
///         while let Some(line) = input.next_line()? {
///             match line.text.split_once(" -> ") {
///                 Some((trace, name)) => sink.event(Event::new(trace, name, line.number))?,
///                 None => sink.unmatched(line),
///             }
///         }
///         Ok(())
///     }
/// }
///
/// let registry = Registry::default().with(Arrows);
/// let source = Source::bytes("visits", "alice -> login\nbob -> login\nalice -> pay\n");
/// let (sample, _) = Reader::new().with_registry(&registry).sample([source])?;
/// assert_eq!(sample.get_trace_count(), 2);
/// # Ok::<(), Error>(())
/// ```
pub trait Format: Send + Sync {
    /// The name by which `--format` selects it.
    fn name(&self) -> &str;

    /// The file extensions of this format, in lower case and without the dot.
    fn extensions(&self) -> &[&str] {
        &[]
    }

    /// Whether a source that starts with `head` is in this format. `head` has up to 64 KiB, so its
    /// last line may be truncated.
    fn recognise(&self, head: &str, options: &Reading) -> bool;

    /// Reads all of `input` into `sink`.
    ///
    /// # Errors
    /// For malformed text, an [`Error::at`] its line; and any error of `input` or `sink`.
    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error>;
}
