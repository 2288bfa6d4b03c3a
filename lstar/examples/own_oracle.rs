//! Learns a language with a custom equivalence oracle, which tests every word up to a length.

use lstar::automata_core::Machine;
use lstar::{Config, EquivalenceOracle, Fault, SystemQueries, Target};

struct ExhaustiveOracle {
    max_length: usize,
}

impl EquivalenceOracle for ExhaustiveOracle {
    fn find_counterexample(
        &mut self,
        hypothesis: &Machine,
        system: &mut SystemQueries<'_>,
    ) -> Result<Option<Vec<String>>, Fault> {
        let mut words = std::collections::VecDeque::from([Vec::new()]);
        while let Some(word) = words.pop_front() {
            if system.is_counterexample(&word)? {
                return Ok(Some(word));
            }
            if word.len() < self.max_length {
                for input in hypothesis.get_inputs().iter_names() {
                    words.push_back([&word[..], &[input.to_owned()]].concat());
                }
            }
        }
        Ok(None)
    }
}

fn main() -> Result<(), lstar::Error> {
    let target = Target::language(["a", "b"], |word| word.ends_with(&["a", "b", "b"]));
    let mut oracle = ExhaustiveOracle { max_length: 6 };
    let learned = lstar::learn_with_oracle(target, &Config::default(), &mut oracle, &mut ())?;
    println!("{} states", learned.machine.state_count());
    println!(
        "{}",
        lstar::describe_verdict(learned.verdict, &learned.statistics)
    );
    Ok(())
}
