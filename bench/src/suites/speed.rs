//! Compares each feature with the peer tools that have it, on the same input.

use anyhow::{Result, ensure};
use automata_core::Kind;

use super::{Suite, compute_mean, evaluate_model, format_percent};
use crate::harness::{Harness, print_row};
use crate::inputs::{machines, samples};
use crate::measure::Measurement;

pub(super) const SUITE: Suite = Suite {
    name: "speed",
    columns: &["Work", "statelearn", "Peer", "Times as fast"],
    cases: &[
        ("edsm", compare_edsm),
        ("rpni", compare_rpni),
        ("stamina-edsm", compare_stamina),
        ("plain-traces", compare_positive_only_methods),
        ("mealy", compare_mealy_learning),
        ("xes", compare_xes_reading),
        ("active", compare_active_learning),
        ("models", compare_model_operations),
    ],
};

const FLEXFRINGE_EDSM: &str = "FlexFringe --ini flexfringe/ini/edsm.ini train.txt";

/// statelearn's measurement in a comparison, which prints one row per peer.
struct Comparison {
    description: String,
    own_measurement: Measurement,
    /// statelearn's table cell. The first row consumes it, together with `description`.
    own_cell: String,
}

impl Comparison {
    fn new(description: impl Into<String>, own_result: Measurement, suffix: &str) -> Comparison {
        let (description, cell) = (description.into(), format!("{own_result}{suffix}"));
        Comparison {
            description,
            own_measurement: own_result,
            own_cell: cell,
        }
    }

    /// Times a peer's command, if that peer is installed.
    fn compare_with_peer(&mut self, harness: &Harness, command: &str) -> Result<()> {
        if harness.has_tool_for(command) {
            self.print_peer_row(command, &harness.time_command(command)?, "");
        }
        Ok(())
    }

    fn print_peer_row(&mut self, command: &str, peer_result: &Measurement, suffix: &str) {
        let peer = command.split(' ').next().unwrap_or_default();
        let ratio = peer_result.seconds / self.own_measurement.seconds;
        let speedup_text = match (self.own_measurement.is_finished, peer_result.is_finished) {
            (false, _) => "unfinished".to_owned(),
            (true, false) => format!("over {ratio:.0}"),
            (true, true) => format!("{ratio:.*}", usize::from(ratio < 30.0)),
        };
        let (description, cell) = (
            std::mem::take(&mut self.description),
            std::mem::take(&mut self.own_cell),
        );
        print_row(&[
            &description,
            &cell,
            &format!("{peer}: {peer_result}{suffix}"),
            &speedup_text,
        ]);
    }
}

/// Prints statelearn's result even if no peer ran.
impl Drop for Comparison {
    fn drop(&mut self) {
        if !self.own_cell.is_empty() {
            print_row(&[&self.description, &self.own_cell, "", ""]);
        }
    }
}

fn learn_abbadingo(
    harness: &mut Harness,
    method: &str,
    state_count: u32,
    string_count: usize,
) -> Result<Comparison> {
    samples::write_abbadingo_problem(harness, state_count, string_count, 0.0)?;
    let own_result = harness.time_command(&format!(
        "statelearn learn train.txt --method {method} -o model.json"
    ))?;
    let accuracy = format_percent(evaluate_model(harness, "test.txt", "accuracy")?);
    let description =
        format!("`{method}`, Abbadingo, {state_count} states, {string_count} strings");
    Ok(Comparison::new(
        description,
        own_result,
        &format!(", {accuracy} correct"),
    ))
}

fn compare_edsm(harness: &mut Harness) -> Result<()> {
    for _ in 0..3 {
        learn_abbadingo(harness, "edsm", 512, 115_000)?
            .compare_with_peer(harness, FLEXFRINGE_EDSM)?;
    }
    // The other peers' EDSM takes minutes on the larger problem.
    let mut comparison = learn_abbadingo(harness, "edsm", 64, 4456)?;
    comparison.compare_with_peer(harness, FLEXFRINGE_EDSM)?;
    comparison.compare_with_peer(harness, "LearnLib edsm train.txt")?;
    comparison.compare_with_peer(harness, "AALpy edsm train.txt")
}

fn compare_rpni(harness: &mut Harness) -> Result<()> {
    for _ in 0..3 {
        learn_abbadingo(harness, "rpni", 512, 115_000)?
            .compare_with_peer(harness, "LearnLib rpni train.txt")?;
    }
    learn_abbadingo(harness, "rpni", 64, 14_000)?.compare_with_peer(harness, "AALpy rpni train.txt")
}

fn compare_stamina(harness: &mut Harness) -> Result<()> {
    let datasets = harness.list_files("data/stamina", &[""])?;
    let (mut own_result, mut peer_result) = (Vec::new(), Vec::new());
    for dataset in &datasets {
        // FlexFringe writes its results beside its input, and rejects the `:0` in these headers.
        let text = harness.read_file(dataset)?.replacen(":0", "", 1);
        harness.write_file("train.txt", |out, _| out.write_all(text.as_bytes()))?;
        own_result
            .push(harness.run_command("statelearn learn train.txt --method edsm -o model.json")?);
        ensure!(
            evaluate_model(harness, "train.txt", "accuracy")? == 1.0,
            "the model does not fit {dataset}"
        );
        if harness.has_tool_for(FLEXFRINGE_EDSM) {
            peer_result.push(harness.run_command(FLEXFRINGE_EDSM)?);
        }
    }
    let description = format!("`edsm`, {} StaMinA sets together", datasets.len());
    let mut comparison = Comparison::new(
        description,
        Measurement::sum_runs(&own_result),
        ", each fits",
    );
    if !peer_result.is_empty() {
        comparison.print_peer_row(FLEXFRINGE_EDSM, &Measurement::sum_runs(&peer_result), "");
    }
    Ok(())
}

fn compare_positive_only_methods(harness: &mut Harness) -> Result<()> {
    let log = "data/logs/hdfs_abnormal.txt";
    samples::convert_to_abbadingo(harness, log)?;
    let learn = |method| -> Result<Comparison> {
        let own_result = harness.time_command(&format!(
            "statelearn learn {log} --method {method} -o model.json"
        ))?;
        Ok(Comparison::new(
            format!("`{method}`, `hdfs_abnormal.txt`"),
            own_result,
            "",
        ))
    };
    let mut comparison = learn("k-tails")?;
    comparison.compare_with_peer(harness, &format!("{FLEXFRINGE_EDSM} --origktail 2"))?;
    comparison.compare_with_peer(harness, &format!("AALpy k-tails {log}"))?;
    comparison = learn("alergia")?;
    comparison.compare_with_peer(
        harness,
        "FlexFringe --ini flexfringe/ini/alergia.ini train.txt",
    )?;
    comparison.compare_with_peer(harness, &format!("AALpy alergia {log}"))
}

fn compare_mealy_learning(harness: &mut Harness) -> Result<()> {
    let peers = [
        "AALpy mealy-rpni train.tsv test.tsv",
        "LearnLib mealy-rpni train.tsv",
    ];
    let mut peer_runs = [Vec::new(), Vec::new()];
    let (mut own_result, mut accuracy) = (Vec::new(), Vec::new());
    let models = harness.list_files("data/models", &["mqtt", "tls"])?;
    for model in &models {
        samples::write_random_walks(harness, &harness.load_machine(model)?, 5000)?;
        own_result.push(harness.time_command("statelearn learn train.jsonl -o model.json")?);
        accuracy.push(evaluate_model(harness, "test.jsonl", "accuracy")?);
        for (command, runs) in peers.iter().zip(&mut peer_runs) {
            if harness.has_tool_for(command) {
                runs.push(harness.time_command(command)?);
            }
        }
    }
    let description = format!(
        "Mealy machines from 5,000 walks, {} MQTT and TLS models together",
        models.len()
    );
    let mut comparison = Comparison::new(
        description,
        Measurement::sum_runs(&own_result),
        &format!(", {:.2}% correct", 100.0 * compute_mean(&accuracy)),
    );
    for (command, runs) in peers
        .into_iter()
        .zip(peer_runs)
        .filter(|(_, runs)| !runs.is_empty())
    {
        let peer_result: Result<Vec<f64>> =
            runs.iter().map(|run| run.get_number("accuracy")).collect();
        let suffix = peer_result.map_or(String::new(), |peer_result| {
            let peer_win_count = peer_result
                .iter()
                .zip(&accuracy)
                .filter(|(peer_result, own_result)| peer_result > own_result)
                .count();
            format!(
                ", {:.2}% correct, better on {peer_win_count}",
                100.0 * compute_mean(&peer_result)
            )
        });
        comparison.print_peer_row(command, &Measurement::sum_runs(&runs), &suffix);
    }
    Ok(())
}

fn compare_xes_reading(harness: &mut Harness) -> Result<()> {
    let log = "data/logs/bpic2012.xes.gz";
    let own_result = harness.time_command(&format!("statelearn traces {log} --json"))?;
    Comparison::new("Reading `bpic2012.xes.gz`", own_result, "")
        .compare_with_peer(harness, &format!("pm4py read-xes {log}"))
}

/// Compares a task that every tool times in-process.
fn compare_library_task(
    harness: &Harness,
    description: &str,
    task: &str,
    peers: &[&str],
) -> Result<()> {
    let mut comparison = Comparison::new(
        description,
        harness.time_command(&format!("library {task}"))?,
        "",
    );
    let mut peers = peers.iter();
    peers.try_for_each(|peer| comparison.compare_with_peer(harness, &format!("{peer} {task}")))
}

fn compare_active_learning(harness: &mut Harness) -> Result<()> {
    let all_peers = ["LearnLib", "AALpy"];
    for (kind, name) in [(Kind::Dfa, "dfa"), (Kind::Mealy, "mealy")] {
        let target = machines::generate_random_machine(kind, 10_000, 10, &mut harness.rng);
        harness.save_machine("target.dot", &target)?;
        for method in ["lstar", "lstar-rs", "kv"] {
            let description = format!("`{method}`, random {kind} of 10,000 states");
            compare_library_task(
                harness,
                &description,
                &format!("{method} {name} target.dot"),
                &["LearnLib"],
            )?;
        }
    }
    harness.save_machine(
        "target.dot",
        &harness.load_machine("data/models/tcp_linux_server.dot")?,
    )?;
    for method in ["lstar", "lstar-rs", "kv", "lsharp"] {
        let description = format!("`{method}`, `tcp_linux_server.dot`");
        compare_library_task(
            harness,
            &description,
            &format!("{method} mealy target.dot"),
            &all_peers,
        )?;
    }
    Ok(())
}

fn compare_model_operations(harness: &mut Harness) -> Result<()> {
    let all_peers = ["LearnLib", "AALpy"];
    let target = machines::generate_random_machine(Kind::Mealy, 10_000, 10, &mut harness.rng);
    harness.save_machine("target.dot", &target)?;
    compare_library_task(
        harness,
        "Loading DOT, 10,000 states",
        "load target.dot",
        &all_peers,
    )?;
    compare_library_task(
        harness,
        "Equivalence, 10,000 states",
        "equivalence target.dot target.dot",
        &all_peers,
    )?;
    // AALpy's minimisation does not finish at this size.
    compare_library_task(
        harness,
        "Minimisation, 10,000 states",
        "minimize target.dot",
        &all_peers[..1],
    )
}
