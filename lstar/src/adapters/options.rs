//! The options of a live system, and their validation.

use std::num::NonZeroUsize;

use automata_core::{Kind, Machine};

use super::line::LineSystem;
use super::platform;
use super::protocol::Protocol;
use super::recogniser::Recogniser;
use crate::error::OptionError;
use crate::target::Target;

/// The maximum number of jobs. Each uses a process and a thread.
const MAX_JOBS: usize = 256;

/// How a live system is started or connected to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SystemSource {
    /// The program and arguments of an adapter that uses the line protocol.
    Command(Vec<String>),
    /// The `HOST:PORT` of each instance of such an adapter.
    Tcp(Vec<String>),
    /// A [`Recogniser`].
    Recogniser {
        /// The program and its arguments.
        command: Vec<String>,
        /// The text between the inputs of a word.
        separator: String,
        /// Whether the word ends with a newline.
        has_newline: bool,
    },
}

/// The options from which the [`Target`] of a process or a TCP server is built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemOptions {
    /// The process or the servers.
    pub source: SystemSource,
    /// The line protocol. A recogniser uses only its timeout.
    pub protocol: Protocol,
    /// The number of concurrent instances. There is at least one, and one for each TCP address.
    pub job_count: Option<NonZeroUsize>,
}

impl SystemOptions {
    /// Creates the default options for `source`.
    pub fn new(source: SystemSource) -> Self {
        Self {
            source,
            protocol: Protocol::default(),
            job_count: None,
        }
    }

    /// Returns `kind` if it is given. Otherwise a recogniser is a DFA, and any other system has the
    /// kind of `reference` or else is a Mealy machine.
    pub fn resolve_kind(&self, kind: Option<Kind>, reference: Option<&Machine>) -> Kind {
        kind.unwrap_or(match self.source {
            SystemSource::Recogniser { .. } => Kind::Dfa,
            _ => reference.map_or(Kind::Mealy, Machine::get_kind),
        })
    }

    /// Builds the target. No process or connection is started until the first query.
    pub fn build_target(
        &self,
        kind: Kind,
        inputs: &[String],
    ) -> Result<Target<'static>, OptionError> {
        platform::require_support().map_err(OptionError::UnsupportedPlatform)?;
        let mut job_count = self.job_count.map_or(1, NonZeroUsize::get);
        match &self.source {
            SystemSource::Tcp(addresses) => job_count = job_count.max(addresses.len()),
            SystemSource::Command(command) | SystemSource::Recogniser { command, .. } => {
                if command.is_empty() {
                    return Err(OptionError::EmptyCommand);
                }
            }
        }
        if job_count > MAX_JOBS {
            return Err(OptionError::TooManyJobs(MAX_JOBS));
        }
        let protocol = &self.protocol;
        if protocol.timeout.is_zero() {
            return Err(OptionError::ZeroTimeout);
        }
        let instances: Vec<_> = match &self.source {
            SystemSource::Recogniser { .. } if kind != Kind::Dfa => {
                return Err(OptionError::RecogniserKind(kind));
            }
            SystemSource::Recogniser {
                command,
                separator,
                has_newline,
            } => {
                let create_recogniser = |_| {
                    Recogniser::new(command.clone(), separator, protocol.timeout)
                        .with_newline(*has_newline)
                };
                return Ok(Target::from_acceptors(
                    inputs,
                    (0..job_count).map(create_recogniser),
                ));
            }
            SystemSource::Command(command) => (0..job_count)
                .map(|_| LineSystem::from_command(command.clone(), protocol.clone()))
                .collect(),
            SystemSource::Tcp(addresses) => addresses
                .iter()
                .cycle()
                .take(job_count)
                .map(|address| LineSystem::from_tcp_address(address, protocol.clone()))
                .collect(),
        };
        protocol.validate_names(inputs.iter().map(String::as_str), std::iter::empty())?;
        if !protocol.reset_reply && kind != Kind::Mealy {
            return Err(OptionError::MissingResetReply(kind));
        }
        Ok(Target::from_systems(kind, inputs, instances))
    }
}
