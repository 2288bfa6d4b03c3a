//! Difference lists, test suites and regular expressions, checked against direct evaluation.

mod common;

use automata_core::analysis::{DifferenceList, RegexError, SuiteMethod, TestCase, TestSuite};
use automata_core::{
    Alphabet, Kind, Machine, MachineBuilder, Model, Relation, Rule, RuleMonitor, StateId, Symbol,
};
use common::{
    build_seeded_config, compute_last_output, enumerate_words, generate_kind, generate_machine,
    generate_small_machine,
};
use proptest::prelude::*;
use regex::Regex;

fn accepts_with_rules(model: &Model, word: &[&str]) -> bool {
    let inputs = model.machine.get_inputs();
    let symbols: Vec<_> = word
        .iter()
        .map(|name| inputs.get_symbol(name).unwrap())
        .collect();
    let mut monitors = model
        .rules
        .iter()
        .map(|rule| RuleMonitor::new(rule, inputs));
    model.machine.accepts(word) && monitors.all(|monitor| monitor.accepts_trace(&symbols))
}

fn generate_dfa_with_rules() -> impl Strategy<Value = Model> {
    let relations = vec![
        Relation::AlwaysFollowedBy,
        Relation::NeverFollowedBy,
        Relation::AlwaysTogether,
    ];
    (
        generate_small_machine(Kind::Dfa, 6),
        prop::sample::subsequence(relations, 0..=2),
    )
        .prop_map(|(machine, relations)| {
            let mut model = Model::new(&machine);
            model.rules = relations
                .into_iter()
                .map(|relation| Rule::from_pair("a", relation, "b"))
                .collect();
            model
        })
}

fn passes_case(machine: &Machine, case: &TestCase) -> bool {
    match case {
        TestCase::Labelled { label, events } => machine.accepts(events) == *label,
        TestCase::InputOutput { inputs, outputs } => {
            let start_output = compute_last_output(machine, StateId::START, &[]);
            start_output
                .into_iter()
                .chain(machine.respond(inputs))
                .eq(outputs.iter().copied())
        }
    }
}

/// Copies `machine` with one more state, a copy of `state` whose first transition is redirected,
/// and sends the transition at `index` to that copy.
fn build_mutant(machine: &Machine, index: usize, target: usize) -> Machine {
    let mut builder = MachineBuilder::new(
        machine.get_kind(),
        machine.get_inputs().clone(),
        machine.get_outputs().clone(),
    );
    let transitions: Vec<_> = machine.iter_transitions().collect();
    let get_output = |state| machine.get_state_output(state).unwrap_or_default();
    machine
        .iter_states()
        .for_each(|state| _ = builder.add_state(get_output(state)));
    for (position, &(source, step)) in transitions.iter().enumerate() {
        let mut next = step.target;
        if position == index % transitions.len() {
            next = builder.add_state(get_output(step.target));
            for (offset, copied) in machine.get_row(step.target).iter().enumerate() {
                let redirected = StateId((target % machine.state_count()) as u32);
                builder.add_transition(
                    next,
                    copied.input,
                    if offset == 0 {
                        redirected
                    } else {
                        copied.target
                    },
                    copied.output,
                );
            }
        }
        builder.add_transition(source, step.input, next, step.output);
    }
    builder.build().unwrap()
}

proptest! {
    #![proptest_config(build_seeded_config(200))]

    #[test]
    fn differences_are_the_first_mismatches_of_all_words(
        (a, b) in generate_kind().prop_flat_map(|kind| (generate_small_machine(kind, 3), generate_small_machine(kind, 2)))
    ) {
        let (a, b) = (Model::new(&a), Model::new(&b));
        let (mut keys, mut expected) = (Vec::new(), Vec::new());
        for word in enumerate_words(8) {
            let differs = |length: usize| {
                let [a, b] = [&a, &b].map(|model| compute_last_output(&model.machine, StateId::START, &word[..length]));
                a != b
            };
            if differs(word.len()) && !(0..word.len()).any(differs) {
                let length = word.len().saturating_sub(1);
                let states = [&a, &b].map(|model| {
                    let targets = model.machine.iter_path(&word).map(|step| step.target);
                    std::iter::once(StateId::START).chain(targets).nth(length)
                });
                if !keys.contains(&(states, word.last().copied())) {
                    keys.push((states, word.last().copied()));
                    expected.push(word);
                }
            }
        }
        let list = DifferenceList::new(&a, &b).unwrap();
        let witnesses = list.differences.iter().map(|difference| difference.witness.clone());
        prop_assert_eq!(witnesses.filter(|word| word.len() <= 8).collect::<Vec<_>>(), expected);
        let mut indices: Vec<_> = list.findings.iter().flat_map(|finding| finding.differences.clone()).collect();
        indices.sort_unstable();
        prop_assert!(indices.into_iter().eq(0..list.differences.len()));
    }

    #[test]
    fn complete_suite_detects_mutants_with_an_extra_state(
        machine in generate_kind().prop_flat_map(|kind| generate_small_machine(kind, 6)),
        index in 0..100usize,
        target in 0..100usize,
    ) {
        let model = Model::new(&machine.minimized());
        let suite = TestSuite::generate(&model, SuiteMethod::Complete { extra_states: 1 }).unwrap();
        prop_assert!(suite.iter_cases().all(|case| passes_case(&machine, &case)));
        if suite.to_summary().complete_up_to_states.is_some() {
            let mutant = build_mutant(&model.machine, index, target);
            let is_equivalent = mutant.difference(&machine).unwrap().is_none();
            prop_assert_eq!(suite.iter_cases().all(|case| passes_case(&mutant, &case)), is_equivalent);
        }
    }

    #[test]
    fn cover_has_correct_labels_and_accepted_traces_for_usable_transitions(model in generate_dfa_with_rules()) {
        let collect_transitions = |word: &[&str]| -> Vec<_> {
            let sources = std::iter::once(StateId::START).chain(model.machine.iter_path(word).map(|step| step.target));
            sources.zip(word.iter().map(|name| name.to_string())).collect()
        };
        let suite = TestSuite::generate(&model, SuiteMethod::TransitionCover).unwrap();
        let mut covered = Vec::new();
        for case in suite.iter_cases() {
            let TestCase::Labelled { label, events } = case else { panic!("expected a label") };
            prop_assert_eq!(label, accepts_with_rules(&model, &events));
            covered.extend(collect_transitions(&events).into_iter().filter(|_| label));
        }
        for word in enumerate_words(6).iter().filter(|word| accepts_with_rules(&model, word)) {
            prop_assert!(collect_transitions(word).iter().all(|transition| covered.contains(transition)));
        }
    }

    #[test]
    fn regex_matches_exactly_the_accepted_traces(model in generate_dfa_with_rules(), separator in prop::sample::select(vec!["", ", "])) {
        let regex = Regex::new(&format!("^{}$", model.to_regex(separator).unwrap())).unwrap();
        for word in enumerate_words(7) {
            prop_assert_eq!(regex.is_match(&word.join(separator)), accepts_with_rules(&model, &word), "{} on {:?}", regex, word);
        }
    }

    #[test]
    fn regex_escapes_metacharacters(
        machine in prop::collection::vec(prop::sample::select(r"\]^-[.+&~|{ $,".chars().chain(['\n', '\u{1b}', 'é']).collect::<Vec<_>>()), 4)
            .prop_flat_map(|names| generate_machine(Kind::Dfa, names.iter().map(char::to_string).collect(), Alphabet::new(), 2))
    ) {
        let regex = Regex::new(&format!("^{}$", Model::new(&machine).to_regex("").unwrap())).unwrap();
        let names: Vec<_> = machine.get_inputs().iter_names().chain(["x"]).collect();
        for word in names.iter().flat_map(|&first| names.iter().map(move |&second| [first, second])) {
            prop_assert_eq!(regex.is_match(&word.concat()), machine.accepts(word));
        }
    }
}

#[test]
fn one_changed_part_of_composite_outputs_is_one_finding() {
    let build_model = |reply: &str| {
        let text = format!(
            r#"digraph {{ s0 -> s1 [label="a/open_{reply}"]; s1 -> s0 [label="a/closed_{reply}"]; s0 -> s1 [label="b/x"] }}"#
        );
        Model::from_dot(&text, None).unwrap()
    };
    let list = DifferenceList::new(&build_model("Ack_Publish"), &build_model("Ack")).unwrap();
    assert_eq!((list.differences.len(), list.findings.len()), (2, 1));
}

#[test]
fn regex_of_a_large_dense_dfa_is_refused() {
    let mut builder = MachineBuilder::new_dfa(Alphabet::from_iter(["0", "1"]));
    for state in 0..101 {
        let source = builder.add_state(Symbol(u32::from(state == 0)));
        for bit in 0..2 {
            builder.add_transition(
                source,
                Symbol(bit),
                StateId((2 * state + bit) % 101),
                Symbol(0),
            );
        }
    }
    assert_eq!(
        Model::new(&builder.build().unwrap()).to_regex(""),
        Err(RegexError::TooLarge)
    );
}

#[test]
fn unbounded_rule_has_no_regex_and_no_completeness_claim() {
    let mut model = Model::from_dot(
        "digraph { s0 [shape=doublecircle]; s0 -> s0 [label=a]; s0 -> s0 [label=b] }",
        None,
    )
    .unwrap();
    model.rules = vec![Rule::from_pair("a", Relation::EqualCounts, "b")];
    assert_eq!(model.to_regex(""), Err(RegexError::TooManyStates));
    let suite = TestSuite::generate(&model, SuiteMethod::Complete { extra_states: 1 }).unwrap();
    assert_eq!(suite.to_summary().complete_up_to_states, None);
    let walks = TestSuite::generate(
        &model,
        SuiteMethod::Random {
            walk_count: 50,
            seed: 0,
        },
    )
    .unwrap();
    assert_eq!(
        (walks.to_summary().traces, walks.to_summary().rejected),
        (50, 0)
    );
}
