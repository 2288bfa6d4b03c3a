//! Reading and writing DOT and JSON.

mod common;

use automata_core::{
    Alphabet, Constraint, Counts, Kind, Machine, Model, Relation, Rule, Separation, StateId,
};
use common::{build_seeded_config, generate_kind, generate_machine};
use proptest::prelude::*;

fn generate_name_with_special_chars() -> impl Strategy<Value = String> {
    let fragments = [
        "a",
        " ",
        "/",
        " / ",
        "|",
        "\"",
        "\\",
        "\\n",
        "\n",
        "\r",
        "\0",
        "\u{1b}",
        "<br>",
        "&amp;",
        "->",
        "label",
        "__start0",
        "é🙂",
        ",",
        "]",
        "//",
        "#",
        "\u{a0}",
        "{",
        "}",
        "doublecircle",
    ];
    prop::collection::vec(prop::sample::select(fragments.to_vec()), 0..4).prop_map(|p| p.concat())
}

fn generate_model() -> impl Strategy<Value = Model> {
    let alphabet = || {
        prop::collection::vec(generate_name_with_special_chars(), 1..4)
            .prop_map(Alphabet::from_iter)
    };
    let machine = (generate_kind(), alphabet(), alphabet())
        .prop_flat_map(|(k, i, o)| generate_machine(k, i, o, 4));
    (machine, generate_name_with_special_chars(), any::<bool>()).prop_map(
        |(machine, text, has_metadata)| {
            let mut model = Model::new(&machine);
            if has_metadata {
                model.counts = Some(Counts {
                    end_counts: (0..model.machine.state_count() as u64).collect(),
                    transitions: (7..).take(model.machine.get_transition_count()).collect(),
                });
                model.state_names = model
                    .machine
                    .iter_states()
                    .map(|s| format!("{text}-{s}"))
                    .collect();
                model.rules = vec![
                    Rule {
                        support: 3,
                        ..Rule::from_pair(&text, Relation::AlwaysFollowedBy, "b")
                    },
                    Rule::from(Constraint::Separation(Separation {
                        after_start: true,
                        requires: vec![text.clone(), "b".into()],
                        before: vec!["a".into()],
                        ..Separation::default()
                    })),
                    Rule::from(Constraint::AtMost {
                        event: text.clone(),
                        count: 4,
                        reset_by: vec!["b".into()],
                    }),
                    Rule::from(Constraint::AtLeast {
                        event: text.clone(),
                        count: 2,
                    }),
                ];
                model.reading.trace_id = Some(text.clone());
                model.method = Some(text.clone());
                model.notes = vec![text];
            }
            model
        },
    )
}

proptest! {
    #![proptest_config(build_seeded_config(500))]

    #[test]
    fn dot_and_json_round_trip(model in generate_model()) {
        for text in [model.to_dot(), model.to_json()] {
            prop_assert_eq!(Model::parse(&text, None), Ok(model.clone()), "{}", text);
            prop_assert!(text.chars().all(|c| c == '\n' || !c.is_control()));
        }
    }

    #[test]
    fn parse_of_corrupted_file_returns_error_or_valid_model(
        model in generate_model(),
        json in any::<bool>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..9usize, "[-{}<>\\[\\]\"\\\\;,=:+/*s0-9é\n]{0,3}"), 1..4),
    ) {
        let mut text: Vec<char> = if json { model.to_json() } else { model.to_dot() }.chars().collect();
        for (index, removed, inserted) in edits {
            let start = index.index(text.len());
            text.splice(start..(start + removed).min(text.len()), inserted.chars());
        }
        let text = String::from_iter(text);
        match Model::parse(&text, None) {
            Ok(read) => prop_assert_eq!(Model::from_dot(&read.to_dot(), None), Ok(read)),
            Err(error) => prop_assert!((1..=text.lines().count() + 1).contains(&error.line)),
        }
    }
}

fn parse_machine(dot: &str) -> Machine {
    Model::from_dot(dot, None).unwrap().machine
}

fn get_parse_error(text: &str) -> String {
    Model::parse(text, None).unwrap_err().to_string()
}

#[test]
fn from_dot_supports_full_grammar() {
    let machine = parse_machine(
        r##"# a preprocessor line
        STRICT DiGraph "x" + "y" {
          graph [rankdir=LR; size="1,1"] rankdir = LR
          init [shape=point] init -> -1.5:port:ne
          subgraph cluster { Node [shape=doublecircle]; é; { deep } }
          edge [label="o" + "\
ne"]
          -1.5 -> plain -> é // a chain
          { é deep } -> subgraph { deep } [label=two][color=red]
          é, deep -> plain /* lists */ [label=<<b>x &lt; y</b>>]
          plain -> deep [label="", style=invis]
        }"##,
    );
    assert_eq!(machine.state_count(), 4);
    assert!(machine.accepts(["one", "one", "two", "two", "x < y", "one"]));
    assert!(machine.accepts(["one", "one", "two"]));
    assert!(!machine.accepts(["one"]));
}

#[test]
fn from_dot_infers_kind_from_labels() {
    let edge = |label: &str| parse_machine(&format!("digraph {{ s0 -> s0 [label={label}] }}"));
    assert_eq!(edge(r#""GET/a / 200/ok""#).respond(["GET/a"]), ["200/ok"]);
    assert_eq!(edge(r#""a/b/c""#).respond(["a"]), ["b/c"]);
    assert_eq!(
        edge("<a | b<br />x / y>").respond(["a", "b"]),
        ["x / y", "x / y"]
    );
    let table = "<<table><tr><td>a | b</td><td>/</td><td>x</td></tr></table>>";
    assert_eq!(edge(table).respond(["b"]), ["x"]);
    assert!(
        parse_machine(r#"digraph { s0 [shape=doublecircle] s0 -> s0 [label="a/b"] }"#)
            .accepts(["a/b"])
    );
    let moore =
        parse_machine(r#"digraph { s0 [label="s0|off"] s1 [label="s1|on"] s0 -> s1 [label=a] }"#);
    assert_eq!(
        (moore.get_kind(), moore.respond(["a"])),
        (Kind::Moore, vec!["on"])
    );
    let forced = Model::from_dot(r#"digraph { s0 -> s0 [label="a/b"] }"#, Some(Kind::Dfa));
    assert!(
        forced
            .unwrap()
            .machine
            .get_inputs()
            .get_symbol("a/b")
            .is_some()
    );
}

#[test]
fn from_dot_removes_unreachable_states_and_adds_note() {
    let model = Model::from_dot(
        "digraph { __start0 -> b; b [peripheries=2] a -> b [label=x] }",
        None,
    )
    .unwrap();
    assert_eq!(model.get_state_name(StateId::START), "b");
    assert_eq!(
        model.notes,
        ["Left out: 1 state that the start state cannot reach."]
    );
}

#[test]
fn long_strings_have_escapes_and_no_concatenation() {
    let name = "🙂a".repeat(9000);
    let mut model = Model::new(&parse_machine(&format!(
        "digraph {{ s0 -> s0 [label=\"{name}/x\"] }}"
    )));
    model.notes = vec!["\\\"é".repeat(9000), name];
    let dot = model.to_dot();
    assert!(dot.split('\\').all(|run| run.len() < 16_000) && !dot.contains('+'));
    assert_eq!(Model::from_dot(&dot, None), Ok(model));
}

/// The transitions of `body` as `input/output`, sorted.
fn list_transitions(body: &str) -> Vec<String> {
    let machine = parse_machine(&format!("digraph {{ {body} }}"));
    let mut transitions: Vec<_> = machine
        .iter_transitions()
        .map(|(_, step)| {
            let output = machine.get_outputs().get_name(step.output);
            format!("{}/{output}", machine.get_inputs().get_name(step.input))
        })
        .collect();
    transitions.sort();
    transitions
}

#[test]
fn merged_edge_labels_are_split_into_transitions() {
    for label in [r"a / x\nb / y", r"a/x\lb/y\l", "a/x,\r\n b/y", "a/x, b/y"] {
        assert_eq!(
            list_transitions(&format!("s0 -> s0 [label=\"{label}\"]")),
            ["a/x", "b/y"]
        );
    }
    for (body, expected) in [
        (r#"s0 -> s0 [label="a, b / x"]"#, &["a/x", "b/x"][..]),
        (r#"s0 -> s0 [label="f(1,2) / x,y"]"#, &["f(1,2)/x,y"]),
        (r#"s0 -> s0 [label="a /\n x"]"#, &["a/x"]),
        (r#"s0 -> s0 [label="C:\\new / a\\n/"]"#, &[r"C:\new/a\n/"]),
        (r#"s0 -> s0 [label="yes&#44;no / x"]"#, &["yes,no/x"]),
        (
            r#"s0 -> s0 [label="1,2/x"] s0 -> s0 [label="1,3/y"]"#,
            &["1,2/x", "1,3/y"],
        ),
        (
            r#"s0 [shape=doubleoctagon] s0 -> s0 [label="0,1"]"#,
            &["0/1", "1/1"],
        ),
        (
            r#"s1 [peripheries=2] s0 -> s1 [label="up, down"] s1 -> s0 [label=up]"#,
            &["down/1", "up/0", "up/1"],
        ),
    ] {
        assert_eq!(list_transitions(body), expected, "{body}");
    }
}

#[test]
fn moore_outputs_are_read_from_each_label_form() {
    for form in [
        "NAME|OUT",
        "{ NAME | OUT }",
        "NAME / OUT",
        "NAME/OUT",
        r"NAME\nOUT",
        "OUT",
    ] {
        let format_label = |name, output| form.replace("NAME", name).replace("OUT", output);
        let (first, second) = (format_label("A", "off"), format_label("B", "on"));
        let body = format!(
            r#"start -> A; A [label="{first}"] B [label="{second}"] A -> B -> A [label=tap]"#
        );
        assert_eq!(list_transitions(&body), ["tap/off", "tap/on"], "{form}");
    }
}

fn format_flexfringe(final_counts: [&str; 2], edge_suffix: &str) -> String {
    let [first, second] = final_counts;
    format!(
        "digraph DFA {{\n0 [label=\"root\" shape=box];\nI -> 0;\n\
         0 [ label=\"0 #9 fin: {first}\n path: 1:9 , \" ];\n0 -> 1 [label=\"a {edge_suffix}\" ];\n\
         1 [ label=\"1 #12 fin: {second}\n path: 1:3 , \" ];\n1 -> 0 [label=\"b/c {edge_suffix}\" ];\n}}"
    )
}

#[test]
fn flexfringe_final_counts_decide_acceptance() {
    for (final_counts, edge_suffix) in [
        (["", "1:9 , "], ""),
        (["1:1 , 0:4 , ", "1:9 , "], ""),
        (["", "0:9 , "], "9 "),
    ] {
        let machine = parse_machine(&format_flexfringe(final_counts, edge_suffix));
        assert!(machine.accepts(["a", "b/c", "a"]) && !machine.accepts(["a", "b/c"]));
    }
}

#[test]
fn unsupported_foreign_files_are_errors() {
    for (body, cause) in [
        ("s0 -> s1 [label=a]", "no reachable accepting state"),
        (
            "s0 [label=0] s1 [label=1] s0 -> s1 [label=a]",
            "no reachable accepting state",
        ),
        (
            r#"node [label="\N"] s0 -> s1 [label=a]"#,
            "no reachable accepting state",
        ),
        (
            r#"__start0 -> S0; s0 -> s0 [label="a/x"]"#,
            "no edge leaves the start state",
        ),
        (
            r#"s0 -> s0 [label="a:0.9"] s0 -> s1 [label="a:0.1"]"#,
            "stochastic",
        ),
        (r#"s0 -> s0 [label="a/x:1.0"]"#, "stochastic"),
        ("s0 -> s0 [label=0.5] s0 -> s1 [label=0.5]", "stochastic"),
        ("s1 [peripheries=2] s0 -> s1 [label=ε]", "ε-transitions"),
        (
            r#"s1 [peripheries=2] s0 -> s1 [label="yes, please"]"#,
            "comma",
        ),
        (
            r#"s0 [label="s0|x"] s1 [label=y] s0 -> s1 [label=a]"#,
            "needs a label `name|output`",
        ),
    ] {
        let message = get_parse_error(&format!("digraph {{ {body} }}"));
        assert!(message.contains(cause), "{body}: {message}");
    }
    assert!(
        get_parse_error(&format_flexfringe(["x:1 , ", "y:1 , "], ""))
            .contains("which states accept")
    );
    assert!(get_parse_error(&format_flexfringe(["", ""], "")).contains("which states accept"));
    assert!(get_parse_error(&format_flexfringe(["", "1:1 , "], r"\nt >= 3")).contains("guard"));
    let empty = Model::from_dot("digraph { s0 -> s0 [label=a] }", Some(Kind::Dfa)).unwrap();
    assert_eq!(Model::from_dot(&empty.to_dot(), None), Ok(empty));
}

#[test]
fn written_labels_suit_learnlib_and_aalpy() {
    let format_statements = |body: &str| {
        let mut model = Model::new(&parse_machine(&format!("digraph {{ {body} }}")));
        model.counts = Some(Counts::new_zeroed(&model.machine));
        let dot = model.to_dot();
        Vec::from_iter(dot.lines().filter(|line| line.starts_with("s0"))).join("\n")
    };
    insta::assert_snapshot!(format_statements(r#"s0 [label="s0|on"] s0 -> s0 [label="dir\\"]"#), @r#"
    s0 [aalpy_label="s0|on", label="s0 / on", shape=box, style=rounded, ends="0"];
    s0 -> s0 [label="dir&#92;", exact_input="\"dir\\\\\"", count="0"];
    "#);
    insta::assert_snapshot!(format_statements(r#"s0 -> s0 [label="a / x\nb / y/z"]"#), @r#"
    s0 [label="s0", shape=circle, ends="0"];
    s0 -> s0 [label="a/x", count="0"];
    s0 -> s0 [aalpy_label="b/y/z", label="b/y&#47;z", exact_input="\"b\"", exact_output="\"y/z\"", count="0"];
    "#);
}

#[test]
fn parse_errors_report_line_and_cause() {
    let json = Model::new(&parse_machine(
        "digraph { s0 [peripheries=2] s0 -> s0 [label=a]; s0 -> s1 [label=b] }",
    ))
    .to_json();
    let errors = [
        get_parse_error(""),
        get_parse_error("open close"),
        get_parse_error("digraph {\n s0 -- s1 }"),
        get_parse_error("digraph {\n s0 -> s1 [label=\"a]\n}"),
        get_parse_error("digraph {\n s0 -> s1 [label=a]\n"),
        get_parse_error("digraph {\n s0 -> s1\n}"),
        get_parse_error("digraph {\n a -> b [label=x]\n}"),
        get_parse_error("digraph {\n __start0 -> a\n __start1 -> b }"),
        get_parse_error("digraph {\n s0 -> { s1 s2 s3 } [label=a] }"),
        get_parse_error("digraph {\n s0 -> s0 [label=\"a/x\"]\n s0 -> s0 [label=b] }"),
        get_parse_error(&format!("digraph {}", "{".repeat(100_000))),
        get_parse_error("digraph {\n statelearn=\"{\\\"version\\\":99,\\\"new\\\":0}\" }"),
        get_parse_error("{\"events\": []}"),
        get_parse_error(&json.replace("\"version\": 2", "\"version\": 99, \"new\": 0")),
        get_parse_error(&json[..json.len() - 20]),
        get_parse_error(&json.replace("\"to\":1", "\"to\":1000000000")),
        get_parse_error(&json.replace("\"input\":\"b\"", "\"input\":\"a\"")),
    ];
    insta::assert_snapshot!(errors.join("\n"));
}
