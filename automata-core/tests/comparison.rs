//! Model comparison, against the checker's verdicts on all short words.

mod common;

use automata_core::analysis::ModelComparison;
use automata_core::check::Checker;
use automata_core::{Alphabet, Kind, Label, Model, Relation, Rule, RuleMonitor, Sample};
use proptest::prelude::*;

fn generate_models() -> impl Strategy<Value = Model> {
    let is_finite = |rule: &Rule| RuleMonitor::new(rule, &Alphabet::new()).is_finite();
    let rule = common::generate_rule().prop_filter("infinite monitor", is_finite);
    (
        common::generate_small_machine(Kind::Dfa, 3),
        prop::collection::vec(rule, 0..3),
    )
        .prop_map(|(machine, rules)| Model {
            rules,
            ..Model::new(&machine)
        })
}

fn is_accepted(model: &Model, word: &[impl AsRef<str>]) -> bool {
    let mut sample = Sample::new();
    sample.add_word(word, Label::Positive);
    Checker::new(model)
        .check(&sample.names, &sample.get_trace(0))
        .is_none()
}

proptest! {
    #![proptest_config(common::build_seeded_config(300))]

    #[test]
    fn compare_returns_first_word_with_different_verdicts(left in generate_models(), right in generate_models()) {
        let mut words = common::enumerate_words(5).into_iter();
        let expected = words.find(|word| is_accepted(&left, word) != is_accepted(&right, word));
        match left.compare_model(&right).unwrap() {
            ModelComparison::Different(witness) => {
                prop_assert_eq!(witness.left.as_deref() == Some("1"), is_accepted(&left, &witness.word));
                prop_assert_eq!(witness.right.as_deref() == Some("1"), is_accepted(&right, &witness.word));
                prop_assert!(expected.map_or(witness.word.len() > 5, |word| word == witness.word));
            }
            comparison => prop_assert_eq!((comparison, expected), (ModelComparison::Equivalent, None)),
        }
    }
}

#[test]
fn compare_finds_witness_that_satisfies_equal_counts() {
    let parse_model = |edges: &str| {
        let dot = format!("digraph {{ node [shape=doublecircle]; __start0 -> s0; {edges} }}");
        let rule = Rule::from_pair("a", Relation::EqualCounts, "b");
        Model {
            rules: vec![rule],
            ..Model::from_dot(&dot, None).unwrap()
        }
    };
    let any_order = parse_model("s0 -> s0 [label=a]; s0 -> s0 [label=b]");
    let alternating = parse_model("s0 -> s1 [label=a]; s1 -> s0 [label=b]");
    let ModelComparison::Different(witness) = any_order.compare_model(&alternating).unwrap() else {
        panic!("expected a witness");
    };
    assert_eq!(witness.word, ["b", "a"]);
}
