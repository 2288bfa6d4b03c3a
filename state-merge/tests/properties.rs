//! Properties of every method on every sample.

mod common;
mod reference;

use std::collections::{BTreeMap, BTreeSet};

use automata_core::steps::{Colour, Decision, Graph, MergeOutcome, MergeStep, Round};
use automata_core::{Kind, Label, Machine, Model, NodeId, Sample, Step};
use common::{
    EVENTS, Example, RandomTarget, build_proptest_config, build_sample, learn_from_examples,
};
use proptest::prelude::*;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use reference::Automaton;
use state_merge::{
    Alergia, Config, Counting, Join, Method, Score, Scorer, State, learn, learn_with,
};

/// Generates labelled traces, positive-only traces, and traces with outputs, over one to six
/// events.
fn generate_samples(max_examples: usize) -> impl Strategy<Value = (Kind, Vec<Example>)> {
    let kinds = vec![
        (Kind::Dfa, false),
        (Kind::Dfa, false),
        (Kind::Dfa, true),
        (Kind::Mealy, false),
        (Kind::Moore, false),
    ];
    let shape = (
        prop::sample::select(kinds),
        2..12_usize,
        1..=6_usize,
        1..max_examples,
        any::<u64>(),
    );
    shape.prop_map(|((kind, positive_only), states, events, count, seed)| {
        let mut examples =
            RandomTarget::new(kind, states, events, seed).generate_examples(count, 7);
        examples
            .iter_mut()
            .for_each(|example| example.accepted |= positive_only);
        (kind, examples)
    })
}

fn is_positive_only(kind: Kind, examples: &[Example]) -> bool {
    kind == Kind::Dfa && examples.iter().all(|example| example.accepted)
}

fn learn_unminimised_dot(examples: &[Example], config: Config) -> String {
    format_dot(
        &learn_from_examples(
            examples,
            &common::modify_config(config, |config| config.minimize = false),
        )
        .model
        .machine,
    )
}

fn format_dot(machine: &Machine) -> String {
    Model::new(machine).to_dot()
}

fn iter_applicable_methods(kind: Kind) -> impl Iterator<Item = Method> {
    Method::ALL
        .iter()
        .copied()
        .filter(move |&method| method != Method::Exact || kind == Kind::Dfa)
}

fn learn_with_thread_count(thread_count: usize, examples: &[Example], method: Method) -> String {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count)
        .build()
        .unwrap();
    pool.install(|| learn_from_examples(examples, &method.into()))
        .model
        .to_json()
}

proptest! {
    #![proptest_config(build_proptest_config(150))]

    #[test]
    fn edsm_matches_reference_implementation(
        (kind, examples) in generate_samples(25),
        score in prop::sample::select(vec![None, Some(Score::Labels), Some(Score::States)]),
    ) {
        let expected = Automaton::build_prefix_tree(kind, &examples).run_edsm(score);
        prop_assert_eq!(learn_unminimised_dot(&examples, common::modify_config(Method::Edsm, |config| config.score = score)), format_dot(&expected));
    }

    #[test]
    fn rpni_matches_reference_implementation((kind, examples) in generate_samples(40)) {
        let expected = Automaton::build_prefix_tree(kind, &examples).run_rpni();
        prop_assert_eq!(learn_unminimised_dot(&examples, Method::Rpni.into()), format_dot(&expected));
    }

    #[test]
    fn k_tails_matches_reference_implementation((kind, examples) in generate_samples(40), k in 0..9_usize) {
        let expected = Automaton::build_prefix_tree(kind, &examples).run_k_tails(k);
        prop_assert_eq!(learn_unminimised_dot(&examples, common::modify_config(Method::KTails, |config| config.k = k)), format_dot(&expected));
    }

    #[test]
    fn k_tails_with_large_k_equals_prefix_tree((_, examples) in generate_samples(30)) {
        let tails = learn_from_examples(&examples, &common::modify_config(Method::KTails, |config| config.k = 7)).model.machine;
        let tree = learn_from_examples(&examples, &Method::Pta.into()).model.machine;
        prop_assert_eq!(tails.difference(&tree).unwrap(), None);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(40))]

    #[test]
    fn every_method_is_consistent_with_sample((kind, examples) in generate_samples(16)) {
        for method in iter_applicable_methods(kind) {
            let machine = learn_from_examples(&examples, &method.into()).model.machine;
            prop_assert!(examples.iter().all(|example| example.is_consistent_with(&machine)), "{method}");
        }
    }

    #[test]
    fn output_is_independent_of_trace_order_and_thread_count((kind, examples) in generate_samples(16), seed: u64) {
        let mut shuffled = examples.clone();
        shuffled.shuffle(&mut Pcg64::seed_from_u64(seed));
        for method in iter_applicable_methods(kind) {
            prop_assert_eq!(learn_with_thread_count(1, &examples, method), learn_with_thread_count(3, &shuffled, method));
        }
    }

    #[test]
    fn rounds_preserve_red_blue_invariants((kind, examples) in generate_samples(8)) {
        for method in [Method::Edsm, Method::Rpni, Method::KTails] {
            let mut steps = Vec::new();
            learn(&build_sample(&examples), &method.into(), &mut steps).unwrap();
            for step in steps {
                let Step::Merge(MergeStep::Round(round)) = step else { continue };
                check_colours(&round.graph);
                check_promotion(&round);
                // The graph omits the non-final labels of a positive-only sample.
                if method != Method::KTails && !is_positive_only(kind, &examples) {
                    check_reds_are_unmergeable(&round.graph);
                }
            }
        }
    }
}

/// Alergia's test, without the bound that lets the learner skip red states.
struct UnindexedAlergia(Alergia);

impl Scorer for UnindexedAlergia {
    const COUNTING: Counting = Alergia::COUNTING;

    fn evidence(&self, join: &Join<'_>) -> f64 {
        self.0.evidence(join)
    }

    fn allows_join(&self, kept: State<'_>, folded: State<'_>) -> bool {
        self.0.allows_join(kept, folded)
    }
}

/// Generates positive traces of one to three events, each repeated up to `max_count` times.
fn generate_repeated_traces(event_count: u32, max_count: u32, seed: u64) -> Sample {
    let (mut sample, rng) = (Sample::new(), &mut Pcg64::seed_from_u64(seed));
    for _ in 0..150 {
        let word: Vec<String> = (0..rng.random_range(1..=3))
            .map(|_| rng.random_range(0..event_count).to_string())
            .collect();
        for _ in 0..rng.random_range(1..=max_count) {
            sample.add_word(&word, Label::Positive);
        }
    }
    sample
}

proptest! {
    #![proptest_config(build_proptest_config(60))]

    #[test]
    fn indexed_alergia_matches_scan_of_all_red_states(event_count in 5..300_u32, max_count in 3..60_u32, seed: u64) {
        let sample = generate_repeated_traces(event_count, max_count, seed);
        let (alergia, strategy) = (Alergia::new(0.05), state_merge::Strategy::FirstValid);
        let expected = learn_with(&sample, &UnindexedAlergia(alergia), strategy, &mut ()).unwrap();
        prop_assert_eq!(learn_with(&sample, &alergia, strategy, &mut ()).unwrap(), expected);
    }
}

fn assert_edsm_matches_reference(examples: &[Example]) {
    let expected = Automaton::build_prefix_tree(Kind::Dfa, examples).run_edsm(None);
    assert_eq!(
        learn_unminimised_dot(examples, Method::Edsm.into()),
        format_dot(&expected)
    );
}

fn generate_random_traces(
    events: &[&'static str],
    trace_count: usize,
    length: usize,
) -> Vec<Example> {
    let rng = &mut Pcg64::seed_from_u64(length as u64);
    let generate_example = |_| Example {
        word: (0..length).map(|_| *events.choose(rng).unwrap()).collect(),
        outputs: Vec::new(),
        accepted: true,
    };
    (0..trace_count).map(generate_example).collect()
}

/// Long chains use shortcuts, and their own prefilter.
#[test]
fn edsm_matches_reference_on_long_traces() {
    for (event_count, trace_count, length) in [
        (2, 1, 400),
        (3, 1, 1_500),
        (6, 1, 1_400),
        (2, 3, 150),
        (4, 2, 500),
        (6, 4, 200),
    ] {
        assert_edsm_matches_reference(&generate_random_traces(
            &EVENTS[..event_count],
            trace_count,
            length,
        ));
    }
}

/// Over a large alphabet, only the first few red states have dense rows.
#[test]
fn edsm_matches_reference_on_large_alphabets() {
    let events: Vec<&'static str> = (0..60).map(|index| &*format!("e{index}").leak()).collect();
    for length in 2..=5 {
        assert_edsm_matches_reference(&generate_random_traces(&events, 35, length));
    }
}

/// Small trees are processed on one thread, so this test uses a large one.
#[test]
fn parallel_trials_match_sequential_result() {
    let examples = RandomTarget::new(Kind::Dfa, 20, 2, 1).generate_examples(3_000, 24);
    for method in [Method::Edsm, Method::Auto] {
        assert_eq!(
            learn_with_thread_count(1, &examples, method),
            learn_with_thread_count(4, &examples, method)
        );
    }
}

fn collect_nodes_by_colour(graph: &Graph, colour: Colour) -> BTreeSet<NodeId> {
    graph
        .nodes
        .iter()
        .filter(|node| node.colour == colour)
        .map(|node| node.id)
        .collect()
}

fn check_colours(graph: &Graph) {
    assert_eq!(graph.omitted_nodes, 0);
    let reds = collect_nodes_by_colour(graph, Colour::Red);
    let (mut reached, mut others) = (BTreeSet::from([NodeId::ROOT]), BTreeSet::new());
    for edge in graph
        .edges
        .iter()
        .cycle()
        .take(graph.edges.len() * reds.len())
    {
        if reached.contains(&edge.from) {
            if reds.contains(&edge.to) {
                &mut reached
            } else {
                &mut others
            }
            .insert(edge.to);
        }
    }
    assert_eq!(reached, reds, "the red states are connected");
    assert_eq!(
        others,
        collect_nodes_by_colour(graph, Colour::Blue),
        "their other children are blue"
    );
    for node in graph.nodes.iter().filter(|node| node.colour != Colour::Red) {
        let incoming = graph.edges.iter().filter(|edge| edge.to == node.id);
        assert_eq!(incoming.count(), 1, "blue states are the roots of trees");
    }
    assert!(
        graph
            .edges
            .iter()
            .all(|edge| reds.contains(&edge.from) || !reds.contains(&edge.to))
    );
}

fn check_promotion(round: &Round) {
    if let Decision::Promote(blue) = &round.decision {
        let trials: Vec<_> = round
            .trials
            .iter()
            .filter(|trial| trial.blue == *blue)
            .collect();
        assert_eq!(
            trials.len(),
            collect_nodes_by_colour(&round.graph, Colour::Red).len()
        );
        assert!(
            !trials
                .iter()
                .any(|trial| matches!(trial.outcome, MergeOutcome::Valid(_)))
        );
    }
}

fn check_reds_are_unmergeable(graph: &Graph) {
    let reds = collect_nodes_by_colour(graph, Colour::Red);
    for &first in &reds {
        assert!(
            reds.range(..first)
                .all(|&other| !can_merge(graph, first, other))
        );
    }
}

/// Joins classes of states until the graph is deterministic again.
fn can_merge(graph: &Graph, first: NodeId, other: NodeId) -> bool {
    let mut classes: BTreeMap<NodeId, NodeId> =
        graph.nodes.iter().map(|node| (node.id, node.id)).collect();
    let mut pair = Some((first, other));
    while let Some((kept, folded)) = pair.take() {
        classes
            .values_mut()
            .filter(|class| **class == folded)
            .for_each(|class| *class = kept);
        let mut steps = BTreeMap::new();
        for edge in &graph.edges {
            let step = (&edge.output, classes[&edge.to]);
            let existing = *steps
                .entry((classes[&edge.from], &edge.input))
                .or_insert(step);
            if existing.0 != step.0 {
                return false;
            } else if existing.1 != step.1 {
                pair = Some((existing.1, step.1));
            }
        }
    }
    let mut labels = BTreeMap::new();
    let mut labelled = graph.nodes.iter().filter(|node| node.output.is_some());
    labelled.all(|node| *labels.entry(classes[&node.id]).or_insert(&node.output) == &node.output)
}
