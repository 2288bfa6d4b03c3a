//! Diagrams of stochastic machines.

use automata_view::automata_core::stochastic::StochasticModel;
use automata_view::{ModelFormat, Options, render_stochastic_model};

const DOT: &str = r#"digraph { __start0 -> s;
    s -> t [label="a/ok:0.8"]; s -> s [label="a/lost:0.2"];
    s -> t [label="b/ok:0.7"]; s -> s [label="b/lost:0.3"];
    t -> s [label="a/done:1.0"] }"#;

fn render_example(format: ModelFormat) -> String {
    let model = StochasticModel::from_dot(DOT).unwrap();
    render_stochastic_model(&model, format, &Options::default()).unwrap()
}

#[test]
fn labels_with_different_probabilities_are_not_grouped() {
    let chart = render_example(ModelFormat::Mermaid).replace("#58;", ":");
    for label in ["ok: 0.800", "ok: 0.700", "lost: 0.200", "lost: 0.300"] {
        assert!(chart.contains(label), "{label} is not in {chart}");
    }
    assert!(
        chart.contains("done") && !chart.contains("done: 1"),
        "{chart}"
    );
}

#[test]
#[cfg(feature = "layout")]
fn svg_and_viewer_contain_probabilities() {
    let svg = render_example(ModelFormat::Svg);
    assert!(svg.contains("ok: 0.800") && svg.contains("stochastic machine"));
    let page = render_example(ModelFormat::Html);
    assert!(page.contains(r#""probabilities":["0.200","0.800","0.300","0.700","1"]"#));
    assert!(page.contains("Stochastic machine, 2 states, 5 transitions"));
}
