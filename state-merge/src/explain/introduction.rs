//! The description of each method that opens a replay.

use automata_core::steps::Introduction;
use automata_core::{Kind, Label, Sample};

use crate::config::{Config, Score};
use crate::method::Method;

const LABEL_SCORE: &str = "The score counts the agreements that a merge and its fold bring \
    together: pairs of states that both accept or both reject, and pairs of equal outputs.";
const STATE_SCORE: &str = "The score counts the states that a merge and its fold remove, and is 0 \
    if the two states share no next event.";
const BAYES_SCORE: &str = "The score is the log Bayes factor: above 0, one shared distribution of \
    next events explains the traces better than two.";

impl Config {
    /// Returns EDSM's score: the configured one, or else the default for the kind of sample.
    pub(crate) fn resolve_score(&self, is_positive_only: bool) -> Score {
        self.score.unwrap_or(match is_positive_only {
            true => Score::States,
            false => Score::Labels,
        })
    }

    /// Describes the method and the parameters with which it learns from `sample`.
    pub fn describe_method(&self, sample: &Sample) -> Introduction {
        let is_positive_only =
            sample.infer_kind() == Kind::Dfa && sample.count_with_label(Label::Negative) == 0;
        let (method, score) = match (self.method, self.resolve_score(is_positive_only)) {
            (Method::Edsm, Score::Labels) => ("EDSM, scored by labels".into(), Some(LABEL_SCORE)),
            (Method::Edsm, Score::States) => ("EDSM, scored by states".into(), Some(STATE_SCORE)),
            (Method::KTails, _) => (format!("k-tails with k = {}", self.k), None),
            (Method::Rpni, _) => ("RPNI".into(), None),
            (Method::Pta, _) => ("The prefix tree acceptor".into(), None),
            (Method::Bayes, _) => ("Bayesian state merging".into(), Some(BAYES_SCORE)),
            (Method::Alergia, _) => (format!("Alergia with α = {}", self.alpha), None),
            (Method::Exact, _) => ("Exact search".into(), None),
            (Method::Auto, _) => (format!("Automatic selection with seed {}", self.seed), None),
        };
        Introduction {
            method,
            idea: describe_idea(self.method).to_owned(),
            score: score.map(str::to_owned),
        }
    }
}

fn describe_idea(method: Method) -> &'static str {
    match method {
        Method::Auto => {
            "The traces form a prefix tree, whose states are merged in several ways. The machine \
             that best balances its size against its fit to the traces is kept."
        }
        Method::Edsm => {
            "Evidence-driven state merging builds the prefix tree of the traces, and generalises \
             by merging states wherever no trace contradicts it. Each round scores every \
             candidate merge, and performs the one with the most evidence."
        }
        Method::KTails => {
            "k-tails builds the prefix tree of the traces, and merges states that have the same \
             tail: the sequences of up to k events that follow them. A smaller k merges more, \
             and so accepts more unseen traces."
        }
        Method::Rpni => {
            "RPNI builds the prefix tree of the traces, and visits its states from the root \
             outwards. Each is merged into the first earlier state with which no trace is \
             contradicted."
        }
        Method::Pta => {
            "Each trace becomes a path from the root, and traces with a common prefix share its \
             states. Nothing is merged, so only the positive traces are accepted."
        }
        Method::Bayes => {
            "The traces form a prefix tree that counts how often each event follows each state. \
             Two states are merged if one distribution explains their counts better than two."
        }
        Method::Alergia => {
            "Alergia builds a prefix tree that counts how often each event follows each state. \
             Two states are merged unless their frequencies differ at significance level α."
        }
        Method::Exact => {
            "State merging gives an upper bound on the number of states, and mutually \
             incompatible prefixes give a lower bound. A complete search between the two finds \
             a smallest DFA that agrees with every trace."
        }
    }
}
