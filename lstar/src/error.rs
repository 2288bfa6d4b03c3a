//! Errors and interrupts of learning.

use std::io;
use std::path::PathBuf;

use automata_core::analysis::properties::PropertyError;
use automata_core::{Kind, text};

use crate::limits::{JOURNAL_VERSION, MAX_TRANSITIONS, MAX_TREE_SIZE};
use crate::results::StopReason;
use crate::system::{Fault, truncate_for_message};

/// An error in learning or testing a system.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target has no inputs, or no instance to send them to.
    #[error("there is nothing to query: the system needs at least one input and one instance")]
    EmptyTarget,
    /// A word in `Config::tries`, or from an equivalence oracle, contains a name that is not an input.
    #[error("a test word contains {}, which is not one of the inputs", text::quote_name(.0))]
    UnknownInput(String),
    /// The reference model, or the model to test against, has a different kind than the system.
    #[error("the model is a {model}, but the system is a {system}")]
    KindMismatch {
        /// The model's kind.
        model: Kind,
        /// The system's kind.
        system: Kind,
    },
    /// A property in `Config::properties` does not fit the system, or exceeds a size limit.
    #[error(transparent)]
    Property(#[from] PropertyError),
    /// [`Method::InputClasses`](crate::Method::InputClasses) was selected for a run that it does not support.
    #[error(
        "the class learner needs a DFA, and supports no reference model, other tester, properties or explanation"
    )]
    UnsupportedMethod,
    /// The system failed repeatedly, although it was reset or restarted after each failure.
    #[error("the system failed {attempts} times in a row, last on the word `{}`: {fault}", truncate_for_message(&text::format_word(.word)))]
    System {
        /// The number of attempts.
        attempts: usize,
        /// The inputs sent since the last reset.
        word: Vec<String>,
        /// The last failure.
        fault: Fault,
    },
    /// The system's end-of-run check found that its answers cannot be used.
    #[error("{0}")]
    InvalidAnswers(Fault),
    /// An [`EquivalenceOracle`](crate::EquivalenceOracle) returned an error.
    #[error("the equivalence oracle failed: {0}")]
    EquivalenceOracle(Fault),
    /// An [`EquivalenceOracle`](crate::EquivalenceOracle) returned a word on which the hypothesis
    /// is correct.
    #[error(
        "the equivalence oracle returned `{}`, which is not a counterexample: the system and the \
         hypothesis have the same outputs on it",
        truncate_for_message(&text::format_word(.word))
    )]
    InvalidCounterexample {
        /// The word that the oracle returned.
        word: Vec<String>,
    },
    /// The system repeatedly gives different outputs for one word.
    #[error(
        "the system is not deterministic: the word `{}` ends in {} and also in {}. Make sure that \
         a reset restores everything, and keep counters, times and random values out of the outputs. \
         If its replies vary by design, learn it with `probe --kind stochastic`",
        text::format_word(.word), text::quote_name(&.outputs[0]), text::quote_name(&.outputs[1])
    )]
    Nondeterministic {
        /// The shortest such word that was observed.
        word: Vec<String>,
        /// Two outputs observed for its last input.
        outputs: [String; 2],
    },
    /// Repeating a word keeps yielding new outputs, so the system has no model of a usable size.
    #[error(
        "the model keeps growing because a reply appears to contain a counter: {} repetitions of `{}` \
         still gave new replies, such as {}. Remove counters from the replies in the adapter, or \
         set a budget to learn a part of the system",
        text::format_thousands(*.repetition_count), text::format_word(.cycle), text::quote_name(&truncate_for_message(.last_output))
    )]
    UnboundedOutputs {
        /// The word that was repeated.
        cycle: Vec<String>,
        /// How many times it was repeated.
        repetition_count: usize,
        /// The last new output.
        last_output: String,
    },
    /// A stochastic system keeps yielding new outputs.
    #[error(
        "the system has given {} different replies, such as {}, and keeps giving new ones. Remove \
         counters, times and ids from the replies in the adapter",
        text::format_thousands(*.output_count), text::quote_name(&truncate_for_message(.last_output))
    )]
    TooManyOutputs {
        /// The number of distinct outputs.
        output_count: usize,
        /// The last new output.
        last_output: String,
    },
    /// The machine or the observation tree exceeds its size limit.
    #[error(
        "the machine has more than {} transitions, or takes more than {} observations to learn. \
         Use fewer inputs, or coarser outputs",
        text::format_thousands(MAX_TRANSITIONS),
        text::format_thousands(MAX_TREE_SIZE)
    )]
    TooLarge,
    /// A journal could not be read or written.
    #[error("{}: {cause}", .path.display())]
    Journal {
        /// The path of the journal.
        path: PathBuf,
        /// The cause of the error.
        cause: JournalError,
    },
}

/// The cause of a journal error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JournalError {
    /// The file is not a journal.
    #[error("this is not a journal, so it was not modified; specify another path for the journal")]
    NotAJournal,
    /// The journal has a newer format version than this release supports.
    #[error(
        "this journal has format version {0}, and this release reads up to version {known}; upgrade statelearn",
        known = JOURNAL_VERSION
    )]
    UnsupportedVersion(u64),
    /// Another run has locked the journal.
    #[error("another run is using this journal; wait for it, or specify another path")]
    Locked,
    /// A file system operation failed.
    #[error("cannot use the journal: {0}")]
    Io(#[from] io::Error),
}

/// An invalid option value, or an invalid combination of options.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// A bound on extra states was given for a random tester.
    #[error("--extra-states bounds a complete suite; use --tester wp or w")]
    ExtraStatesWithRandomTester,
    /// The job count exceeds this maximum.
    #[error("there can be at most {0} jobs")]
    TooManyJobs(usize),
    /// The timeout is zero.
    #[error("--timeout must be more than 0")]
    ZeroTimeout,
    /// The command has no program.
    #[error("the command is empty; specify the program to run")]
    EmptyCommand,
    /// A recogniser was given this kind, which is not [`Kind::Dfa`].
    #[error("--accepts is a DFA, and not a {0}; use --exec or --tcp")]
    RecogniserKind(Kind),
    /// A system of this kind has a start state output, but the protocol has no reset reply.
    #[error(
        "a {0} gives its start state's output in reply to a reset, so --no-reset-reply needs --kind mealy"
    )]
    MissingResetReply(Kind),
    /// An input equals the reset word.
    #[error("{} is both an input and the reset word; choose another reset word", text::quote_name(.0))]
    InputIsResetWord(String),
    /// A name contains a line break.
    #[error(
        "{} contains a line break, which the line protocol cannot carry",
        text::quote_name(&truncate_for_message(.0))
    )]
    LineBreakInName(String),
    /// The platform does not support processes and TCP servers as systems.
    #[error("{0}")]
    UnsupportedPlatform(io::Error),
}

/// The reason why a learner must abort its current operation.
#[derive(Debug)]
pub(crate) enum Interrupt {
    /// A cached output that the learner may have used was wrong. The learner restarts from the
    /// corrected observation tree.
    CacheCorrected,
    /// The journal describes a different system. The learner and the equivalence oracle both
    /// restart.
    JournalOutdated,
    Stopped(StopReason),
    Failed(Box<Error>),
}

impl From<Error> for Interrupt {
    fn from(error: Error) -> Self {
        Self::Failed(Box::new(error))
    }
}

/// The result of any operation that may query the system.
pub(crate) type QueryResult<T> = Result<T, Interrupt>;
