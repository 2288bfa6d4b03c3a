//! The flags for connecting to a live system and testing it, shared by `probe` and `check`.

use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use automata_core::text::quote_name;
use lstar::{Config, Protocol, SystemOptions, SystemSource, TesterKind};

use crate::arguments::{GlobalFlags, parse_seconds};

/// The line protocol flags that are shared with `serve`.
#[derive(clap::Args)]
pub(crate) struct ResetFlags {
    /// The line that requests a reset
    #[arg(
        long,
        value_name = "WORD",
        default_value = Protocol::DEFAULT_RESET_WORD,
        allow_hyphen_values = true
    )]
    reset_word: String,
    /// The adapter does not reply to a reset
    #[arg(long)]
    no_reset_reply: bool,
}

impl ResetFlags {
    pub(crate) fn build_protocol(&self) -> Protocol {
        Protocol {
            reset_word: self.reset_word.clone(),
            reset_reply: !self.no_reset_reply,
            ..Protocol::default()
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Live systems")]
pub(crate) struct SystemFlags {
    /// Start an adapter that reads an input on each line and replies with the output on a line
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["tcp", "accepts"])]
    exec: Option<String>,
    /// Connect to such an adapter (may be repeated, to query several instances at once)
    #[arg(long, value_name = "HOST:PORT", conflicts_with = "accepts")]
    tcp: Vec<String>,
    /// Run a recogniser for each word, which it reads from standard input; exit 0 accepts, 1 rejects
    #[arg(long, value_name = "COMMAND")]
    accepts: Option<String>,
    /// The separator between the inputs of a word for --accepts [default: nothing]
    #[arg(
        long,
        value_name = "TEXT",
        requires = "accepts",
        allow_hyphen_values = true
    )]
    separator: Option<String>,
    /// End each word for --accepts with a newline, which tools such as grep need for the empty word
    #[arg(long, requires = "accepts")]
    newline: bool,
    #[command(flatten)]
    reset: ResetFlags,
    /// The timeout for each reply, after which the adapter is restarted
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    timeout: Duration,
    /// The number of instances to query concurrently [default: 1, or one for each --tcp]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The conformance testing method [default: guided, or wp with --extra-states]
    #[arg(long, ignore_case = true)]
    tester: Option<TesterFlag>,
    /// Test completely for systems with up to N states more than the model [default: 1 for w, wp]
    #[arg(long, value_name = "N")]
    extra_states: Option<u8>,
    /// Test until N symbols and resets have been sent, instead of the default stopping rule
    #[arg(long, value_name = "N")]
    budget: Option<u64>,
    /// A word to try first, its inputs separated by spaces or commas (may be repeated)
    #[arg(long = "try", value_name = "WORD", allow_hyphen_values = true)]
    tries: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TesterFlag {
    /// Random tests, guided by the hypothesis
    Guided,
    /// Random Wp tests
    RandomWp,
    /// The complete Wp suite
    Wp,
    /// The complete W suite
    W,
}

impl SystemFlags {
    /// Whether a live system was specified.
    pub(crate) fn is_specified(&self) -> bool {
        self.exec.is_some() || self.accepts.is_some() || !self.tcp.is_empty()
    }

    /// Builds the options of the live system that these flags specify.
    pub(crate) fn build_options(&self) -> Result<SystemOptions> {
        let mut options = SystemOptions::new(match (&self.accepts, &self.exec) {
            (Some(command), _) => SystemSource::Recogniser {
                command: split_command(command)?,
                separator: self.separator.clone().unwrap_or_default(),
                has_newline: self.newline,
            },
            (None, Some(command)) => SystemSource::Command(split_command(command)?),
            (None, None) => SystemSource::Tcp(self.tcp.clone()),
        });
        options.protocol = Protocol {
            timeout: self.timeout,
            ..self.reset.build_protocol()
        };
        options.job_count = self.jobs;
        Ok(options)
    }

    /// Builds the configuration that these flags specify, for a system with the alphabet `inputs`.
    pub(crate) fn build_config(
        &self,
        inputs: &[String],
        global_flags: &GlobalFlags,
    ) -> Result<Config> {
        let tester = self.tester.map(|flag| match flag {
            TesterFlag::Guided => TesterKind::Guided,
            TesterFlag::RandomWp => TesterKind::RandomWp,
            TesterFlag::Wp => TesterKind::Wp,
            TesterFlag::W => TesterKind::W,
        });
        let testing = lstar::resolve_testing(tester, self.extra_states.map(usize::from))?;
        let tries = self
            .tries
            .iter()
            .map(|word| split_word(word, inputs))
            .collect::<Result<_>>()?;
        Ok(Config {
            testing,
            tries,
            seed: global_flags.seed,
            budget: self.budget,
            ..Config::default()
        })
    }
}

fn split_command(command: &str) -> Result<Vec<String>> {
    shlex::split(command).with_context(|| format!("{} has an unclosed quote", quote_name(command)))
}

/// Tokenises a word by longest match against `inputs`, since names may contain spaces and commas.
fn split_word(text: &str, inputs: &[String]) -> Result<Vec<String>> {
    let is_separator = |c: char| c == ',' || c.is_whitespace();
    let mut word = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let is_next_token = |name: &&String| {
            rest.strip_prefix(name.as_str())
                .is_some_and(|after| after.chars().next().is_none_or(is_separator))
        };
        if let Some(name) = inputs
            .iter()
            .filter(|name| !name.is_empty())
            .filter(is_next_token)
            .max_by_key(|name| name.len())
        {
            word.push(name.clone());
            rest = &rest[name.len()..];
        } else {
            let unknown = rest.split(is_separator).next().unwrap_or(rest);
            ensure!(
                unknown.is_empty(),
                "--try: {} is not an input; separate the inputs by spaces",
                quote_name(unknown)
            );
        }
        rest = rest.strip_prefix(is_separator).unwrap_or(rest);
    }
    Ok(word)
}
