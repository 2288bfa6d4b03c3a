//! The traits of a system under learning.

/// An error from a system. The learner resets the system and retries a limited number of times.
pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// A system that processes one input at a time. Implementing this trait is sufficient for learning.
///
/// A DFA returns `1` in accepting states and `0` in rejecting states.
pub trait System: Send {
    /// Returns to the start state, recovering from any earlier fault.
    ///
    /// A DFA or a Moore machine returns the start state's output. A Mealy machine's return value is
    /// ignored.
    fn reset(&mut self) -> Result<String, Fault>;

    /// Processes `input` and returns the output.
    fn step(&mut self, input: &str) -> Result<String, Fault>;

    /// Called at the end of a run, before its result is used. An error invalidates the result.
    fn verify_replies(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

/// A system that classifies whole words: a closure from word to `bool`, or a `Recogniser`.
pub trait Acceptor: Send {
    /// Whether the word is in the system's language.
    fn accepts(&mut self, word: &[&str]) -> Result<bool, Fault>;

    /// Called at the end of a run in which no instance accepted a word. An error means that the
    /// rejections were failures, and invalidates the result.
    fn verify_rejections(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

impl<F: FnMut(&[&str]) -> bool + Send> Acceptor for F {
    fn accepts(&mut self, word: &[&str]) -> Result<bool, Fault> {
        Ok(self(word))
    }
}

/// Truncates `text` to 200 characters, for quoting in a message.
pub(crate) fn truncate_for_message(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
