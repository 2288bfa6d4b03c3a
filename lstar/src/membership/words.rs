//! Membership queries that observe only the verdict on a whole word.
//!
//! The observation tree stores an output for every prefix, which costs a recogniser one run each.
//! This cache stores single words instead, with its own journal records and votes.

use hashbrown::HashMap;

use super::MembershipOracle;
use super::pool::QueryTask;
use crate::error::{Interrupt, QueryResult};
use crate::journal::JournalWriter;
use crate::limits::MAX_CACHED_WORD_INPUTS;
use crate::structures::observation_tree::Input;
use crate::structures::query::{QueryRun, WordQuery};
use crate::{Cost, Error, Journal};

/// The lead by which a verdict wins a vote.
const VOTE_LEAD: i32 = 3;
/// A vote that needs more runs than this shows that the system is not deterministic.
const MAX_VOTE_RUNS: usize = 15;
/// The system is not deterministic if its conflicts exceed this number plus one for each
/// `RUNS_PER_CONFLICT` runs.
const MIN_CONFLICT_LIMIT: u64 = 10;
const RUNS_PER_CONFLICT: u64 = 20;

/// How far a cached verdict has been verified, in increasing order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Confidence {
    /// An earlier run observed it, and the system may have changed since.
    Journalled,
    Observed,
    /// This run observed it at least twice.
    Confirmed,
}

pub(crate) struct WordOracle<'o, 'a> {
    pub(crate) oracle: &'o mut MembershipOracle<'a>,
    verdicts: HashMap<Vec<Input>, (bool, Confidence)>,
    /// The total length of the cached words.
    cached_input_count: usize,
    journal: Option<JournalWriter>,
}

impl<'o, 'a> WordOracle<'o, 'a> {
    pub(crate) fn new(oracle: &'o mut MembershipOracle<'a>) -> Self {
        Self {
            journal: oracle.take_journal(),
            oracle,
            verdicts: HashMap::new(),
            cached_input_count: 0,
        }
    }

    /// Starts journalling, unless an earlier learner has, and caches the verdicts in the file. Tests
    /// do not use those.
    pub(crate) fn open_journal(&mut self, journal: &Journal) -> QueryResult<()> {
        if self.journal.is_some() {
            return Ok(());
        }
        let (writer, contents) = JournalWriter::open(journal.get_path(), &self.oracle.names)?;
        self.journal = Some(writer);
        let Some(contents) = contents else {
            return Ok(());
        };
        if let Some(reason) = contents.find_reason_to_discard(journal) {
            return self.start_new_journal(reason);
        }
        contents.report_resumption(journal.get_path(), self.oracle.observer);
        self.oracle.set_journalled_cost(contents.cost);
        let entries = contents.verdicts.into_iter();
        self.verdicts
            .extend(entries.map(|(word, verdict)| (word, (verdict, Confidence::Journalled))));
        Ok(())
    }

    /// Passes the journal to the membership oracle, whose owner closes it.
    pub(crate) fn release_journal(self) {
        self.oracle.journal = self.journal;
    }

    pub(crate) fn get_word_count(&self) -> usize {
        self.verdicts.len()
    }

    pub(crate) fn iter_verdicts(&self) -> impl Iterator<Item = (&[Input], bool)> {
        self.verdicts
            .iter()
            .map(|(word, &(verdict, _))| (word.as_slice(), verdict))
    }

    pub(crate) fn query_word(&mut self, word: &[Input]) -> QueryResult<bool> {
        Ok(self.query_words(&[word.to_vec()])?[0])
    }

    /// The verdicts on `words`, from the cache or the journal if possible.
    pub(crate) fn query_words(&mut self, words: &[Vec<Input>]) -> QueryResult<Vec<bool>> {
        self.resolve_words(words, Confidence::Journalled)
    }

    /// The verdicts on `words` that the system has given in this run.
    pub(crate) fn test_words(&mut self, words: &[Vec<Input>]) -> QueryResult<Vec<bool>> {
        self.resolve_words(words, Confidence::Observed)
    }

    /// The verdict on `word`, after the system has repeated it. Use it for each word that adds a
    /// state or a class, so that noise adds none.
    pub(crate) fn confirm_word(&mut self, word: &[Input]) -> QueryResult<bool> {
        self.query_word(word)?;
        Ok(self.resolve_words(&[word.to_vec()], Confidence::Confirmed)?[0])
    }

    /// Runs each word once unless it is cached with at least `confidence`.
    fn resolve_words(
        &mut self,
        words: &[Vec<Input>],
        confidence: Confidence,
    ) -> QueryResult<Vec<bool>> {
        let is_pending = |word: &&Vec<Input>| {
            self.verdicts
                .get(*word)
                .is_none_or(|entry| entry.1 < confidence)
        };
        let mut pending: Vec<&[Input]> =
            words.iter().filter(is_pending).map(Vec::as_slice).collect();
        pending.sort_unstable();
        pending.dedup();
        for batch in pending.chunks(self.oracle.get_max_batch_size()) {
            for (&word, verdict) in batch.iter().zip(self.run_words(batch)?) {
                self.store_verdict(word, verdict)?;
            }
        }
        Ok(words.iter().map(|word| self.verdicts[word].0).collect())
    }

    fn store_verdict(&mut self, word: &[Input], verdict: bool) -> QueryResult<()> {
        let Some(entry) = self.verdicts.get_mut(word) else {
            self.cached_input_count += word.len();
            if self.cached_input_count > MAX_CACHED_WORD_INPUTS {
                return Err(Error::TooLarge.into());
            }
            self.verdicts
                .insert(word.to_vec(), (verdict, Confidence::Observed));
            return Ok(());
        };
        let (cached_verdict, confidence) = *entry;
        if cached_verdict == verdict {
            entry.1 = if confidence == Confidence::Journalled {
                Confidence::Observed
            } else {
                Confidence::Confirmed
            };
            return Ok(());
        }
        let majority = self.run_vote(word)?;
        self.verdicts
            .insert(word.to_vec(), (majority, Confidence::Confirmed));
        if majority != cached_verdict && confidence == Confidence::Journalled {
            self.start_new_journal("the system no longer gives the recorded outputs")?;
            return Err(Interrupt::JournalOutdated);
        }
        self.oracle.conflicts.count += 1;
        if majority == cached_verdict {
            Ok(())
        } else {
            Err(Interrupt::CacheCorrected)
        }
    }

    /// Repeats `word`, which has had both verdicts, until one leads.
    fn run_vote(&mut self, word: &[Input]) -> QueryResult<bool> {
        let conflict_limit = MIN_CONFLICT_LIMIT + self.oracle.cost.resets / RUNS_PER_CONFLICT;
        let mut lead = 0i32;
        if self.oracle.conflicts.count as u64 <= conflict_limit {
            for _ in 0..MAX_VOTE_RUNS {
                lead += if self.run_words(&[word])?[0] { 1 } else { -1 };
                if lead.abs() >= VOTE_LEAD {
                    return Ok(lead > 0);
                }
            }
        }
        let (word, outputs) = (
            self.oracle.names.resolve_word(word),
            ["0", "1"].map(String::from),
        );
        Err(Error::Nondeterministic { word, outputs }.into())
    }

    /// Sends `words` to the system, and journals their verdicts.
    fn run_words(&mut self, words: &[&[Input]]) -> QueryResult<Vec<bool>> {
        let mut verdicts = vec![false; words.len()];
        let mut pending: Vec<usize> = (0..words.len()).collect();
        while !pending.is_empty() {
            let build_task = |&index: &usize| {
                // An acceptor skips the prefixes that have an output, so these placeholders leave
                // it only the whole word.
                let placeholder_count = if self.oracle.is_acceptor() {
                    words[index].len()
                } else {
                    0
                };
                let run = QueryRun {
                    inputs: words[index].to_vec(),
                    outputs: vec![0; placeholder_count],
                    ..QueryRun::default()
                };
                QueryTask::new(WordQuery::default(), run)
            };
            let mut tasks: Vec<_> = pending.iter().map(build_task).collect();
            self.oracle.execute_tasks(&mut tasks)?;
            for (index, task) in std::mem::take(&mut pending).into_iter().zip(tasks) {
                if !task.is_done {
                    pending.push(index);
                    continue;
                }
                verdicts[index] = task.run.get_last_output() == 1;
                if let Some(journal) = &self.journal {
                    journal.append_verdict(words[index], verdicts[index], &self.oracle.names)?;
                }
            }
        }
        Ok(verdicts)
    }

    fn start_new_journal(&mut self, reason: &str) -> QueryResult<()> {
        self.oracle.journal = self.journal.take();
        let result = self.oracle.start_new_journal(reason);
        self.journal = self.oracle.journal.take();
        self.oracle.set_journalled_cost(Cost::default());
        self.verdicts
            .retain(|_, entry| entry.1 > Confidence::Journalled);
        result
    }
}
