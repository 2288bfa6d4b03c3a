//! Tests of L* against a reference implementation of its definition.

mod common;

use automata_core::steps::{Table, TableStep, Word};
use automata_core::{Kind, Machine, MachineBuilder, StateId, Step, Symbol};
use common::{build_config, build_machine, build_seeded_config, generate_machine, parse_word};
use lstar::{Config, Method, Target};
use proptest::prelude::*;

fn collect_steps(machine: &Machine, config: &Config) -> Vec<Step> {
    let mut steps = Vec::new();
    lstar::learn(Target::from_model(machine), config, &mut steps).unwrap();
    steps
}

/// S and E of each table in turn.
fn extract_tables(steps: &[Step]) -> Vec<(Vec<Word>, Vec<Word>)> {
    let sets = |table: &Table| {
        (
            table
                .access_rows
                .iter()
                .map(|row| row.word.clone())
                .collect(),
            table.experiments.clone(),
        )
    };
    let table = |step: &Step| match step {
        Step::Table(TableStep::Table { table, .. }) => Some(sets(table)),
        _ => None,
    };
    steps.iter().filter_map(table).collect()
}

fn run_worked_example(method: Method) -> Vec<Step> {
    let even = build_machine(
        Kind::Dfa,
        (4, 2),
        |state| (state == 0).into(),
        |state, input| Some((state ^ (1 << input), 0)),
    );
    collect_steps(
        &even,
        &Config {
            tries: vec![parse_word("b b"), parse_word("a b b")],
            ..build_config(method)
        },
    )
}

#[test]
fn lstar_steps_match_worked_example() {
    let steps = run_worked_example(Method::LStar);
    let (access, experiments) = extract_tables(&steps).pop().unwrap();
    assert_eq!(
        access,
        ["", "a", "b", "b b", "a b", "a b b"].map(parse_word)
    );
    assert_eq!(experiments, ["", "a", "b"].map(parse_word));
    insta::assert_snapshot!(steps.iter().map(Step::to_string).collect::<String>());
}

#[test]
fn rivest_schapire_steps_match_worked_example() {
    let steps = run_worked_example(Method::RivestSchapire);
    insta::assert_snapshot!(
        steps
            .iter()
            .map(|step| step.format_summary() + "\n")
            .collect::<String>()
    );
}

/// An unoptimised textbook implementation of L*, with words as lists of names.
struct ReferenceLStar<'a> {
    target: &'a Machine,
    inputs: Vec<Word>,
    prefixes: Vec<Word>,
    suffixes: Vec<Word>,
}

fn concat_words(words: &[&[String]]) -> Word {
    words.concat()
}

impl ReferenceLStar<'_> {
    fn compute_cell(machine: &Machine, prefix: &[String], suffix: &[String]) -> Vec<String> {
        let start = machine
            .get_state_output(StateId::START)
            .map_or("", |output| machine.get_outputs().get_name(output));
        let outputs = [
            vec![start],
            machine.respond(concat_words(&[prefix, suffix])),
        ]
        .concat();
        let first = if machine.get_kind() == Kind::Mealy {
            prefix.len() + 1
        } else {
            outputs.len() - 1
        };
        outputs[first..]
            .iter()
            .map(|&output| output.to_owned())
            .collect()
    }

    fn compute_row(&self, prefix: &[String]) -> Vec<Vec<String>> {
        self.suffixes
            .iter()
            .map(|suffix| Self::compute_cell(self.target, prefix, suffix))
            .collect()
    }

    fn find_unclosed_row(&self) -> Option<Word> {
        let mut successors = self.prefixes.iter().flat_map(|access_sequence| {
            self.inputs
                .iter()
                .map(move |input_word| concat_words(&[access_sequence, input_word]))
        });
        successors.find(|prefix| {
            self.prefixes.iter().all(|access_sequence| {
                self.compute_row(access_sequence) != self.compute_row(prefix)
            })
        })
    }

    fn find_inconsistency(&self) -> Option<Word> {
        for (access_sequence, other_access_sequence) in
            self.prefixes.iter().flat_map(|access_sequence| {
                self.prefixes
                    .iter()
                    .map(move |other_access_sequence| (access_sequence, other_access_sequence))
            })
        {
            for (input_word, suffix) in self
                .inputs
                .iter()
                .flat_map(|input_word| self.suffixes.iter().map(move |suffix| (input_word, suffix)))
            {
                let after = |prefix| {
                    Self::compute_cell(self.target, &concat_words(&[prefix, input_word]), suffix)
                };
                if after(access_sequence) != after(other_access_sequence)
                    && self.compute_row(access_sequence) == self.compute_row(other_access_sequence)
                {
                    return Some(concat_words(&[input_word, suffix]));
                }
            }
        }
        None
    }

    /// The index of the first word of S with the same row as `prefix`.
    fn find_state(&self, prefix: &[String]) -> usize {
        self.prefixes
            .iter()
            .position(|access_sequence| {
                self.compute_row(access_sequence) == self.compute_row(prefix)
            })
            .unwrap()
    }

    fn build_hypothesis(&self) -> Machine {
        let outputs = self.target.get_outputs();
        let mut builder = MachineBuilder::new(
            self.target.get_kind(),
            self.target.get_inputs().clone(),
            outputs.clone(),
        );
        let last = |prefix: &[String], suffix: &[String]| {
            Self::compute_cell(self.target, prefix, suffix)
                .pop()
                .and_then(|output| outputs.get_symbol(output))
        };
        for access_sequence in &self.prefixes {
            let from = builder.add_state(last(access_sequence, &[]).unwrap_or_default());
            for (input, input_word) in (0..).zip(&self.inputs) {
                let to =
                    StateId(self.find_state(&concat_words(&[access_sequence, input_word])) as u32);
                builder.add_transition(
                    from,
                    Symbol(input),
                    to,
                    last(access_sequence, input_word).unwrap(),
                );
            }
        }
        builder.build().unwrap()
    }

    /// The suffix at which replacing the rest by its access word changes the last output.
    fn find_splitting_suffix(&self, hypothesis: &Machine, mut word: &[String]) -> Word {
        let (mut low, mut high) = (0, word.len());
        while low + 1 < high {
            let middle = (low + high) / 2;
            let access = &self.prefixes[hypothesis
                .iter_path(&word[..middle])
                .last()
                .unwrap()
                .target
                .as_index()];
            let probe = concat_words(&[access, &word[middle..]]);
            let mut outputs = hypothesis
                .respond(&probe)
                .into_iter()
                .zip(self.target.respond(&probe));
            match outputs.position(|(predicted, observed)| predicted != observed) {
                Some(index) => (low, word) = (middle, &word[..middle + index + 1 - access.len()]),
                None => high = middle,
            }
            high = high.min(word.len());
        }
        word[high..].to_vec()
    }

    fn record_tables(target: &Machine, method: Method) -> Vec<(Vec<Word>, Vec<Word>)> {
        let inputs: Vec<Word> = target.get_inputs().iter_names().map(parse_word).collect();
        let suffixes = if target.get_kind() == Kind::Mealy {
            inputs.clone()
        } else {
            vec![Vec::new()]
        };
        let mut table = ReferenceLStar {
            target,
            inputs,
            prefixes: vec![Vec::new()],
            suffixes,
        };
        let mut history = Vec::new();
        loop {
            history.push((table.prefixes.clone(), table.suffixes.clone()));
            if let Some(word) = table.find_unclosed_row() {
                table.prefixes.push(word);
            } else if let Some(experiment) = table.find_inconsistency() {
                table.suffixes.push(experiment);
            } else {
                let hypothesis = table.build_hypothesis();
                let Some(difference) = hypothesis.difference(target).unwrap() else {
                    return history;
                };
                let word = difference.word;
                if method == Method::RivestSchapire {
                    table
                        .suffixes
                        .push(table.find_splitting_suffix(&hypothesis, &word));
                    continue;
                }
                for prefix in (1..=word.len()).map(|end| word[..end].to_vec()) {
                    if !table.prefixes.contains(&prefix) {
                        table.prefixes.push(prefix);
                    }
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(build_seeded_config(100))]

    #[test]
    fn tables_match_reference_implementation(machine in generate_machine()) {
        for method in [Method::LStar, Method::RivestSchapire] {
            prop_assert_eq!(extract_tables(&collect_steps(&machine, &build_config(method))), ReferenceLStar::record_tables(&machine, method));
        }
    }
}
