//! Learner configuration: the method and its parameters.

use std::str::FromStr;
use std::time::Duration;

use automata_core::{Kind, Label, Sample};

use crate::error::Error;
use crate::method::Method;

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|method| method.get_name() == name);
        known
            .copied()
            .ok_or_else(|| Error::UnknownMethod(name.to_owned()))
    }
}

/// What EDSM counts as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Score {
    /// The number of joins of states with the same label.
    Labels,
    /// States that a merge eliminates.
    States,
}

/// The settings of [`learn`](crate::learn). The defaults need no tuning.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// The method.
    pub method: Method,
    /// How many events k-tails looks ahead.
    pub k: usize,
    /// EDSM's score. By default it is `Labels`, or `States` for plain traces.
    pub score: Option<Score>,
    /// Alergia's significance level, between 0 and 1. A smaller one merges more.
    pub alpha: f64,
    /// Whether some labels may be wrong, or some positive traces faulty. Only `Auto` allows it.
    pub noise: bool,
    /// The time limit of `Auto` or `Exact`. If `None`, the budget is counted in work units, so that
    /// the result does not depend on the hardware.
    pub time_limit: Option<Duration>,
    /// The maximum fraction of unseen positive traces that `Auto` may reject when there are no
    /// negative traces. A higher value also lowers the price of a false alarm, and so gives a stricter
    /// model.
    pub max_false_alarms: f64,
    /// The random seed of the search.
    pub seed: u64,
    /// Whether to minimise the result. The results of `Pta` are never minimised, nor are those of
    /// `Bayes` and `Alergia`, whose states differ in their probabilities.
    pub minimize: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            method: Method::Auto,
            k: 2,
            score: None,
            alpha: 0.05,
            noise: false,
            time_limit: None,
            max_false_alarms: 0.03,
            seed: 0,
            minimize: true,
        }
    }
}

impl From<Method> for Config {
    fn from(method: Method) -> Self {
        Self {
            method,
            ..Self::default()
        }
    }
}

/// The settings that belong to one method each. `None` selects the default.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct MethodSettings {
    /// [`Config::k`], a setting of k-tails.
    pub k: Option<usize>,
    /// [`Config::score`], a setting of EDSM.
    pub score: Option<Score>,
    /// [`Config::alpha`], a setting of Alergia.
    pub alpha: Option<f64>,
}

/// A setting that was given, but that the selected method ignores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnusedSetting {
    /// The name of the field in [`MethodSettings`].
    pub name: &'static str,
    /// The method that the setting belongs to.
    pub owner: Method,
    /// The selected method.
    pub selected: Method,
}

impl UnusedSetting {
    /// Formats a warning that refers to the setting as `display_name`, such as `--alpha`.
    pub fn format_warning(&self, display_name: &str) -> String {
        let Self {
            owner, selected, ..
        } = self;
        format!("{display_name} is a setting of {owner}, so {selected} ignores it")
    }
}

impl Config {
    /// Applies `settings`, and returns those that the resulting method ignores. If the method is
    /// `Auto`, the first setting that is given selects its own method.
    pub fn apply_settings(&mut self, settings: MethodSettings) -> Vec<UnusedSetting> {
        self.k = settings.k.unwrap_or(self.k);
        self.score = settings.score.or(self.score);
        self.alpha = settings.alpha.unwrap_or(self.alpha);
        let mut unused_settings = Vec::new();
        for (is_set, name, owner) in [
            (settings.k.is_some(), "k", Method::KTails),
            (settings.score.is_some(), "score", Method::Edsm),
            (settings.alpha.is_some(), "alpha", Method::Alergia),
        ] {
            if is_set && self.method == Method::Auto {
                self.method = owner;
            } else if is_set && self.method != owner {
                unused_settings.push(UnusedSetting {
                    name,
                    owner,
                    selected: self.method,
                });
            }
        }
        unused_settings
    }
}

/// Checks that `sample` has a trace to learn from, and that `config` is valid for it.
pub(crate) fn validate_input(sample: &Sample, config: &Config) -> Result<(), Error> {
    let kind = sample.infer_kind();
    let is_informative =
        |label| label == Label::Positive || (label, kind) == (Label::Negative, Kind::Dfa);
    if !sample.traces().any(|trace| is_informative(trace.label)) {
        Err(Error::NoTraces)
    } else if !(config.alpha > 0.0 && config.alpha < 1.0) {
        Err(Error::InvalidAlpha(config.alpha))
    } else if config.noise && config.method != Method::Auto {
        Err(Error::NoiseRequiresAuto(config.method))
    } else if config.noise && kind != Kind::Dfa {
        Err(Error::NoiseRequiresLabels(kind))
    } else {
        Ok(())
    }
}
