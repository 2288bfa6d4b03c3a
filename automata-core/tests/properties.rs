//! Formulas and patterns: their semantics against direct evaluators, and their parsers.

mod common;

use automata_core::analysis::properties::{
    MonitorState, OutputSplitting, Property, PropertySources, StepAlphabet, verify_model,
};
use automata_core::{Alphabet, Kind, Machine, Model, Symbol};
use common::{build_seeded_config, enumerate_words, generate_small_machine};
use proptest::prelude::*;
use proptest::sample::select;

type Step<'a> = (&'a str, &'a str);

#[derive(Clone, Debug)]
enum Expression {
    Atom(&'static str),
    Unary(&'static str, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

impl Expression {
    fn format_text(&self) -> String {
        match self {
            Self::Atom(text) => text.to_string(),
            Self::Unary(operator, operand) => format!("{operator} {}", operand.format_text()),
            Self::Binary(operator, left, right) => {
                format!(
                    "({} {operator} {})",
                    left.format_text(),
                    right.format_text()
                )
            }
        }
    }

    /// The textbook semantics. `index` is the length of `trace` only if that is empty.
    fn evaluate_at(&self, trace: &[Step], index: usize) -> bool {
        let (future, past) = (index..trace.len(), 0..trace.len().min(index + 1));
        match self {
            Self::Atom(text) => match *text {
                "true" => true,
                "false" => false,
                r#"input == "a""# => trace.get(index).is_some_and(|step| step.0 == "a"),
                r#"event != "b""# => !trace.get(index).is_some_and(|step| step.0 == "b"),
                r#"input ~ "^b""# => trace.get(index).is_some_and(|step| step.0 == "b"),
                _ => trace.get(index).is_some_and(|step| step.1 == "x"),
            },
            Self::Unary(operator, operand) => {
                let holds = |index| operand.evaluate_at(trace, index);
                match *operator {
                    "!" => !holds(index),
                    "X" => index + 1 < trace.len() && holds(index + 1),
                    "WX" => index + 1 >= trace.len() || holds(index + 1),
                    "Y" => index > 0 && holds(index - 1),
                    "F" => future.into_iter().any(holds),
                    "G" => future.into_iter().all(holds),
                    "O" => past.into_iter().any(holds),
                    _ => past.into_iter().all(holds),
                }
            }
            Self::Binary(operator, left, right) => {
                let left = |index| left.evaluate_at(trace, index);
                let right = |index| right.evaluate_at(trace, index);
                let until = || {
                    future
                        .clone()
                        .any(|end| right(end) && (index..end).all(left))
                };
                match *operator {
                    "&" => left(index) && right(index),
                    "|" => left(index) || right(index),
                    "->" => !left(index) || right(index),
                    "<->" => left(index) == right(index),
                    "U" => until(),
                    "W" => until() || future.clone().all(left),
                    _ => past
                        .into_iter()
                        .any(|start| right(start) && (start + 1..=index).all(left)),
                }
            }
        }
    }
}

const ATOMS: [&str; 7] = [
    r#"input == "a""#,
    r#"event != "b""#,
    r#"input ~ "^b""#,
    "true",
    "false",
    r#"output == "x""#,
    r#"output ~ "x$""#,
];

fn generate_expression(atoms: &'static [&str], depth: u32) -> impl Strategy<Value = Expression> {
    let atom = select(atoms).prop_map(Expression::Atom);
    atom.prop_recursive(depth, 16, 2, |inner| {
        let unary = select(&["!", "X", "WX", "F", "G", "Y", "O", "H"][..]);
        let binary = select(&["&", "|", "->", "<->", "U", "W", "S"][..]);
        prop_oneof![
            (unary, inner.clone()).prop_map(|(name, it)| Expression::Unary(name, it.into())),
            (binary, inner.clone(), inner).prop_map(|(name, a, b)| Expression::Binary(
                name,
                a.into(),
                b.into()
            )),
        ]
    })
}

fn find_witness(machine: &Machine, property: Property) -> Result<Option<Vec<String>>, String> {
    let report = verify_model(&Model::new(machine), &[property]);
    let result = report.map_err(|error| error.to_string())?.results.remove(0);
    Ok(result.witness.map(|witness| witness.inputs))
}

fn verify_formula(machine: &Machine, formula: &str) -> Result<Option<Vec<String>>, String> {
    let property = Property::from_formula("p", formula).map_err(|error| error.to_string())?;
    find_witness(machine, property)
}

fn parse_machine(edges: &str) -> Machine {
    let dot = format!("digraph {{ __start0 -> s0; {edges} }}");
    Model::from_dot(&dot, None).unwrap().machine
}

fn build_server() -> Machine {
    parse_machine(
        r#"s0 -> s1 [label="a/x"]; s0 -> s0 [label="b/NONE"];
           s1 -> s0 [label="a/x+Alert(1,2)"]; s1 -> s1 [label="b/y"]"#,
    )
}

fn parse_pattern(edges: &str) -> Result<Property, String> {
    let splitting = OutputSplitting {
        separator: Some("+".into()),
        empty_output: Some("NONE".into()),
    };
    let dot = format!("digraph {{ bug [shape=doublecircle]; __start0 -> s\n{edges} }}");
    Property::from_pattern("p", &dot, &splitting).map_err(|error| error.to_string())
}

/// Whether no continuation of at most `length` steps satisfies `expression`.
fn is_bad_prefix(expression: &Expression, trace: &mut Vec<Step>, length: usize) -> bool {
    let steps = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")];
    !expression.evaluate_at(trace, 0)
        && (length == 0
            || steps.into_iter().all(|step| {
                trace.push(step);
                let is_bad = is_bad_prefix(expression, trace, length - 1);
                trace.pop();
                is_bad
            }))
}

const FORMULA_TOKENS: [&str; 30] = [
    "input", "output", "==", "!=", "~", "\"a\"", "\"x\"", "\"(\"", "\"", "'", "\\", "(", ")", "!",
    "&", "|", "->", "<-", "G", "F", "U", "S", "Y", "true", " ", " ", "é", "#", "\n", ":",
];
const LABEL_TOKENS: [&str; 22] = [
    "I_a",
    "O_x",
    "b",
    "other",
    "other_input",
    "F_",
    ".*",
    "(?!",
    "(",
    ")",
    "{",
    "}",
    ",",
    " ",
    " - ",
    " U ",
    "[",
    ":=",
    "é",
    "\\",
    "\"",
    "\n",
];

proptest! {
    #![proptest_config(build_seeded_config(400))]

    #[test]
    fn dfa_witness_is_first_accepted_trace_that_falsifies_formula(
        machine in generate_small_machine(Kind::Dfa, 3),
        expression in generate_expression(&ATOMS[..5], 5),
    ) {
        let is_false = |word: &[&str]| {
            let trace: Vec<Step> = word.iter().map(|&input| (input, "")).collect();
            !expression.evaluate_at(&trace, 0)
        };
        let mut words = enumerate_words(6).into_iter();
        match verify_formula(&machine, &expression.format_text()) {
            Ok(witness) => {
                let expected = words.find(|word| machine.accepts(word) && is_false(word));
                let witness = witness.filter(|word| word.len() <= 6);
                prop_assert_eq!(witness.map(|it| it.join(" ")), expected.map(|it| it.join(" ")));
            }
            Err(error) => {
                prop_assert!(error.contains("no finite run"), "{error}");
                prop_assert!(!words.any(|word| is_false(&word)));
            }
        }
    }

    #[test]
    fn monitor_flags_exactly_the_bad_prefixes(
        expression in generate_expression(&ATOMS, 3),
        steps in prop::collection::vec((0..2u32, 0..2u32), 0..6),
    ) {
        let (inputs, outputs) = (Alphabet::from_iter(["a", "b"]), Alphabet::from_iter(["x", "y"]));
        let alphabet = StepAlphabet {
            kind: Kind::Mealy,
            inputs: &inputs,
            outputs: &outputs,
            has_unobserved_outputs: false,
        };
        let property = Property::from_formula("p", &expression.format_text()).unwrap();
        let is_flagged = property.build_monitor(alphabet).is_ok_and(|monitor| {
            let advance = |state, &(i, o): &(u32, u32)| monitor.get_successor(state, Symbol(i), Symbol(o));
            monitor.is_violation(steps.iter().fold(MonitorState::START, advance))
        });
        let spell = |&(i, o): &(u32, u32)| (inputs.get_name(Symbol(i)), outputs.get_name(Symbol(o)));
        let mut trace = steps.iter().map(spell).collect();
        prop_assert_eq!(is_flagged, is_bad_prefix(&expression, &mut trace, 4));
    }

    #[test]
    fn pattern_witness_is_first_run_that_contains_its_steps(
        machine in prop_oneof![generate_small_machine(Kind::Mealy, 4), generate_small_machine(Kind::Moore, 4)],
    ) {
        let pattern = parse_pattern(
            r#"s -> s [label=other]; s -> t [label=O_x]; t -> t [label="other - I_a"];
               t -> u [label=I_b]; u -> bug [label="other_output - {O_x}"]"#,
        );
        let expected = enumerate_words(8).into_iter().find(|word| {
            let steps: Vec<Step> = word.iter().copied().zip(machine.respond(word)).collect();
            let first_x = steps.iter().position(|step| step.1 == "x");
            first_x.is_some_and(|index| steps.get(index + 1) == Some(&("b", "y")))
        });
        let witness = find_witness(&machine, pattern.unwrap()).unwrap();
        prop_assert_eq!(witness.map(|it| it.join(" ")), expected.map(|it| it.join(" ")));
    }

    #[test]
    fn mutated_formula_is_verified_or_located(
        expression in generate_expression(&ATOMS, 3),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4usize, select(&FORMULA_TOKENS[..])), 1..4),
    ) {
        let mut chars: Vec<char> = expression.format_text().chars().collect();
        for (start, length, token) in edits {
            let start = start.index(chars.len() + 1);
            chars.splice(start..chars.len().min(start + length), token.chars());
        }
        let text = String::from_iter(&chars);
        match Property::from_formula("p", &text) {
            Ok(property) => drop(find_witness(&build_server(), property)),
            Err(error) => prop_assert!((1..=chars.len() + 1).contains(&error.column.unwrap())),
        }
        if let Err(error) = Property::parse_list(&format!("p: {text}")) {
            prop_assert!(error.line.is_some());
        }
    }

    #[test]
    fn random_label_is_verified_or_located(tokens in prop::collection::vec(select(&LABEL_TOKENS[..]), 0..7)) {
        let edges = format!("s -> s [label=other]; s -> bug [label=\"{}\"]", tokens.concat());
        if let Err(error) = parse_pattern(&edges).and_then(|it| find_witness(&build_server(), it)) {
            prop_assert!(error.starts_with("line "), "{error}");
        }
    }
}

#[test]
fn operators_have_documented_precedence() {
    let machine = build_server();
    for (formula, holds) in [
        ("true | true & false", true),
        ("false -> false -> false", true),
        ("true | true -> false", false),
        ("false -> true <-> false", false),
        ("!true | true", true),
        ("false & true U true", false),
    ] {
        let witness = verify_formula(&machine, &format!("({formula}) & G output !~ '^z'"));
        assert_eq!(witness.unwrap().is_none(), holds, "{formula}");
    }
}

#[test]
fn formula_errors_report_column_and_cause() {
    let formulas = [
        "",
        r#"G(input == "a""#,
        r#"G(input = "a")"#,
        "G(input == a)",
        r#"G input == "a"#,
        r#"G(input == "a"))"#,
        r#"G(output ~ "(")"#,
        r#"G(input == "A")"#,
        r#"G(input == "a" -> F output == "x")"#,
        &format!(r#"G(input == "a" -> {} output == "x")"#, "WX ".repeat(40)),
        &"!".repeat(100_001),
    ];
    let errors = formulas.map(|it| verify_formula(&build_server(), it).unwrap_err());
    insta::assert_snapshot!(errors.join("\n"));
}

#[test]
fn deep_formulas_need_no_deep_stack() {
    let parenthesised = format!("{}G input == 'a'{}", "(".repeat(40_000), ")".repeat(40_000));
    let chain = format!("G input == 'a' | {} false", "X ".repeat(200));
    for formula in [parenthesised, chain] {
        let witness = verify_formula(&build_server(), &formula).unwrap();
        assert_eq!(witness.unwrap(), ["b"]);
    }
}

#[test]
fn labels_follow_smbugfinder_notation() {
    for (label, expected) in [
        ("O_Alert(1,2)", Some("a a")),
        ("{O_y, O_Alert(1,2)}", Some("a a")),
        ("y", Some("a b")),
        ("O_NONE", None),
        ("F_O_Alert", None),
        (r"F_O_Alert\\(.*", Some("a a")),
        ("F_O_(?!x|Alert).*", Some("a b")),
        ("F_O_.* - O_x - F_.*Alert.*", Some("a b")),
        ("O_z U I_b", Some("b")),
    ] {
        let pattern = parse_pattern(&format!(
            "s -> s [label=other]; s -> bug [label=\"{label}\"]"
        ));
        let witness = find_witness(&build_server(), pattern.unwrap()).unwrap();
        assert_eq!(
            witness.map(|it| it.join(" ")).as_deref(),
            expected,
            "{label}"
        );
    }
}

#[test]
fn pattern_errors_report_line_and_cause() {
    let patterns = [
        "s -> bug",
        r#"s -> bug [label="{I_a"]"#,
        r#"s -> bug [label="I_a I_b"]"#,
        r#"s -> bug [label="I_a[x:=field]"]"#,
        "s -> bug [label=I_a]\ns -> s [label=\"F_I_.*\"]",
    ];
    let verify = |edges| parse_pattern(edges).and_then(|it| find_witness(&build_server(), it));
    insta::assert_snapshot!(patterns.map(|it| verify(it).unwrap_err()).join("\n"));
}

#[test]
fn catalogue_skips_disabled_and_general_patterns() {
    let directory = tempfile::tempdir().unwrap();
    let dot = "digraph { __start0 -> s; s -> bug [label=I_b]; bug [shape=doublecircle] }";
    std::fs::write(directory.path().join("b.dot"), dot).unwrap();
    let catalogue = "<bugPatterns><defaultEnabled>false</defaultEnabled>
        <bugPattern><name>A &amp; B</name><bugLanguage> b.dot </bugLanguage><enabled>true</enabled></bugPattern>
        <bugPattern><name>Off</name><bugLanguage>absent.dot</bugLanguage></bugPattern>
        <generalBugPattern><name>General</name></generalBugPattern></bugPatterns>";
    let path = directory.path().join("patterns.xml");
    let load = |text: &str| {
        std::fs::write(&path, text).unwrap();
        let sources = PropertySources {
            pattern_files: vec![path.clone()],
            ..PropertySources::default()
        };
        sources.load_properties()
    };
    let loaded = load(catalogue).unwrap();
    let names: Vec<&str> = loaded.properties.iter().map(|it| &*it.name).collect();
    assert_eq!((names, loaded.notes.len()), (vec!["A & B"], 2));
    let truncations = (1..catalogue.len())
        .step_by(7)
        .map(|end| catalogue[..end].to_owned());
    for text in truncations.chain(["<a>".repeat(100_000)]) {
        let error = load(&text).unwrap_err().to_string();
        assert!(error.contains("patterns.xml:"), "{error}");
    }
}
