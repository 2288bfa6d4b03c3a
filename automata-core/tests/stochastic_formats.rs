//! Stochastic models in JSON, DOT and PRISM's language.

use automata_core::stochastic::{
    AnyKind, AnyModel, Simulator, StochasticBuilder, StochasticModel, StochasticTransition,
};
use automata_core::{Model, StateId, Symbol};
use proptest::prelude::*;

const LOSSY_LINK: &str = r#"digraph {
s0 -> s1 [label="send/ok:0.75"];
s0 -> s0 [label="send/timed out:0.25"];
s1 -> s1 [label="send/ok:1.0"];
s1 -> s0 [label="init/ok:1.0"];
}"#;

fn parse_model(text: &str, kind: Option<AnyKind>) -> StochasticModel {
    match AnyModel::parse(text, kind).unwrap() {
        AnyModel::Stochastic(model) => model,
        AnyModel::Deterministic(model) => panic!("expected a stochastic model: {model:?}"),
    }
}

fn list_transitions(body: &str, kind: Option<AnyKind>) -> Vec<String> {
    let machine = parse_model(&format!("digraph {{ {body} }}"), kind).machine;
    let transitions = machine.iter_transitions().map(|(source, it)| {
        let input = machine.get_inputs().get_name(it.input);
        let output = machine.get_outputs().get_name(it.output);
        format!("{source} {input} {output} {} {}", it.target, it.probability)
    });
    transitions.collect()
}

#[test]
fn all_aalpy_dialects_are_read() {
    let decision_process = r#"s0 [label=idle] s1 [label="busy"]
        s0 -> s1 [label="a:0.25"] s0 -> s0 [label="a:0.75"] s1 -> s1 [label="b:1"]"#;
    assert_eq!(
        list_transitions(decision_process, None),
        ["s0 a busy s1 0.25", "s0 a idle s0 0.75", "s1 b busy s1 1"]
    );
    let chain = "s0 [label=x] s1 [label=y] s0 -> s1 [label=0.5] s0 -> s0 [label=0.5]";
    assert_eq!(
        list_transitions(chain, None),
        ["s0 step x s0 0.5", "s0 step y s1 0.5"]
    );
    let expected = ["s0 a x s0 0.5", "s0 a y s1 0.5"];
    let mealy = r#"s0 -> s0 [label="a/x:0.5"] s0 -> s1 [label="a/y:0.5"]"#;
    assert_eq!(list_transitions(mealy, None), expected);
    let choices = r#"s0 -> s0 [label="a/x"] s0 -> s1 [label="a / y"] s0 -> s0 [label="a/x"]"#;
    assert_eq!(
        list_transitions(choices, Some(AnyKind::Stochastic)),
        expected
    );
}

#[test]
fn stochastic_kind_converts_deterministic_files() {
    let kind = Some(AnyKind::Stochastic);
    let statuses = r#"s0 -> s0 [label="get/status:404"]"#;
    assert_eq!(list_transitions(statuses, kind), ["s0 get status:404 s0 1"]);
    let dfa = "s1 [shape=doublecircle] s0 -> s1 [label=a]";
    assert_eq!(
        list_transitions(dfa, kind),
        ["s0 a 1 s1 1", "s1 a 0 s2 1", "s2 a 0 s2 1"]
    );
}

#[test]
fn invalid_files_report_line_and_cause() {
    let json = parse_model(LOSSY_LINK, None).to_json();
    let texts = [
        LOSSY_LINK.replace("0.25", "0.15"),
        LOSSY_LINK.replace("0.25", "1.25"),
        LOSSY_LINK.replace("timed out", "ok"),
        json.replace("0.25", "0.5"),
        json.replace("\"to\":1", "\"to\":7"),
        json.replace(",\"probability\":0.25", ""),
        "digraph {\ns0 -> s0 [label=\"a/x\"]\ns0 -> s0 [label=\"a/y\"] }".to_owned(),
    ];
    let errors = texts.map(|text| AnyModel::parse(&text, None).unwrap_err().to_string());
    insta::assert_snapshot!(errors.join("\n"));
    assert!(
        Model::parse(&json, None)
            .unwrap_err()
            .cause
            .contains("stochastic machine")
    );
}

#[test]
fn prism_export_declares_actions_and_labels() {
    insta::assert_snapshot!(parse_model(LOSSY_LINK, None).to_prism());
}

#[test]
fn minimisation_merges_only_equal_distributions() {
    let count_states = |probabilities: [f64; 2]| {
        let [kept, lost] = probabilities;
        let text = format!(
            r#"digraph {{ s0 -> s1 [label="a/x:0.5"] s0 -> s0 [label="a/y:0.5"]
            s1 -> s0 [label="a/x:{kept}"] s1 -> s1 [label="a/y:{lost}"] }}"#
        );
        parse_model(&text, None).machine.minimized().state_count()
    };
    assert_eq!((count_states([0.5, 0.5]), count_states([0.4, 0.6])), (1, 2));
}

#[test]
fn simulator_follows_the_distribution() {
    let machine = parse_model(LOSSY_LINK, None).machine;
    let send = machine.get_inputs().get_symbol("send").unwrap();
    let mut simulator = Simulator::new(&machine, 1);
    let targets = (0..10_000).map(|_| {
        simulator.reset_state();
        simulator.apply_input(send).unwrap().target.0
    });
    let success_count: u32 = targets.sum();
    assert!((7_350..7_650).contains(&success_count), "{success_count}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn json_and_dot_round_trip(
        names in prop::collection::vec("[a /:\\\\\"&;.0-9(\\[\n>-]{0,5}", 5),
        rows in prop::collection::vec((0..3_u32, 0..3_u32, 1..1000_u64, 0..1000_u64), 6),
    ) {
        let mut builder = StochasticBuilder::default();
        for (index, (first_target, second_target, first_count, second_count)) in (0..).zip(rows) {
            let input = builder.inputs.intern_name(&format!("{}{}", index % 2, names[index as usize % 2]));
            let outcomes = [(first_target, first_count, "x"), (second_target, second_count, "")];
            for (target, count, suffix) in outcomes {
                let output: Symbol = builder.outputs.intern_name(&format!("{}{suffix}", names[2 + index as usize % 3]));
                let probability = count as f64 / (first_count + second_count) as f64;
                let transition = StochasticTransition { input, output, target: StateId(target), probability, count };
                builder.transitions.push((StateId(index / 2), transition));
            }
        }
        let mut model = StochasticModel::new(builder.build(3).unwrap().0);
        model.notes = names;
        prop_assert_eq!(&parse_model(&model.to_json(), None), &model);
        prop_assert_eq!(&parse_model(&model.to_dot(), None), &model);
        let support = model.machine.to_support();
        for ((_, expected), (_, actual)) in model.machine.iter_transitions().zip(support.machine.iter_transitions()) {
            prop_assert_eq!(support.pairs[actual.input.as_index()], (expected.input, expected.output));
        }
    }
}
