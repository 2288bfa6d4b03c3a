//! `statelearn learn`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use automata_core::check::Checker;
use automata_core::display;
use automata_core::stochastic::AnyKind;
use automata_core::text::{self, escape_control_chars, format_count};
use automata_core::{Names, Reading, Sample, SampleError, Trace};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use state_merge::{Config, Learned, Method, MethodSettings, Score};
use trace_io::Registry;

use crate::arguments::{GlobalFlags, parse_seconds};
use crate::observer::{CliObserver, ExplainFlag};
use crate::outcome::CommandOutcome;
use crate::output::OutputFiles;
use crate::reading::{self, ReadingFlags};
use crate::{console, interrupt, model_file, pictures};

const EXAMPLES: &str = "\
Examples:
  statelearn learn orders.csv -o orders.json -o orders.svg
  statelearn learn auth.log --trace-id 'sshd\\[(\\d+)\\]' -o ssh.json
  statelearn learn labelled.abbadingo --time-limit 60 -o model.dot
  statelearn learn traces.txt --method k-tails -k 1 --explain steps.html";

/// The maximum number of events printed for a mislabelled trace.
const MAX_SHOWN_EVENTS: usize = 20;
/// The maximum number of mislabelled traces printed without `--all`.
const MAX_LISTED_TRACES: usize = 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct LearnFlags {
    /// Trace files or directories, journals of `probe`, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write the model: .json, .dot, .svg, .html, .mmd or .prism (may be repeated)
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Include every state and transition in the table or the diagram
    #[arg(long)]
    all: bool,
    /// The machine kind: dfa, moore, mealy, or stochastic, whose outputs vary [default: what the
    /// traces suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
    /// The learning method
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = build_method_parser())]
    method: Method,
    /// How many events k-tails looks ahead [default: 2]
    #[arg(short, value_name = "N")]
    k: Option<usize>,
    /// What EDSM counts [default: labels, or states if no trace is negative]
    #[arg(long, ignore_case = true, value_parser = build_score_parser())]
    score: Option<Score>,
    /// Alergia's significance level; a smaller one merges more [default: 0.05]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,
    /// Tolerate incorrect labels or faulty traces, and list the traces that the model contradicts
    #[arg(long)]
    noise: bool,
    /// Search for at most this long, on all cores; Ctrl-C keeps the best so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time_limit: Option<Duration>,
    /// With no negative traces, the maximum false-alarm rate on unseen traces, as 1% or 0.01
    #[arg(long, value_name = "RATE", default_value = "3%", value_parser = parse_rate)]
    max_false_alarms: f64,
    /// Do not merge equivalent states
    #[arg(long)]
    no_minimize: bool,
    #[command(flatten)]
    explain: ExplainFlag,
    #[command(flatten)]
    reading: ReadingFlags,
}

fn build_method_parser() -> impl TypedValueParser<Value = Method> {
    let names = Method::ALL.iter().map(|method| method.get_name());
    PossibleValuesParser::new(names).try_map(|name| name.to_lowercase().parse())
}

fn build_score_parser() -> impl TypedValueParser<Value = Score> {
    PossibleValuesParser::new(["labels", "states"]).map(|name| match &*name.to_lowercase() {
        "labels" => Score::Labels,
        _ => Score::States,
    })
}

fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let (number, divisor) = text.strip_suffix('%').map_or((text, 1.0), |n| (n, 100.0));
    let fraction = number.trim().parse().ok().map(|n: f64| n / divisor);
    let fraction = fraction.filter(|fraction| (0.0..1.0).contains(fraction));
    fraction.ok_or("give a rate below 100%, such as 1% or 0.01")
}

impl LearnFlags {
    /// Builds the configuration, and warns of each flag that the selected method ignores.
    fn build_config(&self, global_flags: &GlobalFlags) -> Config {
        let mut config = Config::from(self.method);
        config.noise = self.noise;
        config.time_limit = self.time_limit;
        config.max_false_alarms = self.max_false_alarms;
        config.seed = global_flags.seed;
        config.minimize = !self.no_minimize;
        let settings = MethodSettings {
            k: self.k,
            score: self.score,
            alpha: self.alpha,
        };
        for setting in config.apply_settings(settings) {
            let prefix = if setting.name.len() == 1 { "-" } else { "--" };
            console::print_warning(&setting.format_warning(&format!("{prefix}{}", setting.name)));
        }
        config
    }
}

pub(crate) fn run_learn(
    flags: &LearnFlags,
    global_flags: &GlobalFlags,
    registry: &Registry,
) -> Result<CommandOutcome> {
    let config = flags.build_config(global_flags);
    let inputs = flags.reading.collect_input_paths(&flags.files);
    let outputs = OutputFiles::new(&flags.output, model_file::EXTENSIONS, &inputs)?;
    let replay_output = flags
        .explain
        .resolve_replay_output(&flags.output, &inputs)?;
    let (sample, reading) = read_sample(flags, registry)?;
    match flags.kind {
        Some(AnyKind::Stochastic) => {
            return learn_stochastic_model(&sample, reading, &outputs, flags, global_flags);
        }
        Some(AnyKind::Deterministic(kind)) => {
            let inferred_kind = sample.infer_kind();
            ensure!(
                kind == inferred_kind,
                "--kind asks for a {kind}, but the traces describe a {inferred_kind}"
            );
        }
        None => {}
    }

    // Only the search methods have an intermediate result to save on Ctrl-C.
    if matches!(config.method, Method::Auto | Method::Exact) {
        interrupt::defer_exit();
    }
    let mut observer = CliObserver::with_explanation(&flags.explain, global_flags);
    let mut learned =
        state_merge::learn(&sample, &config, &mut observer).map_err(add_error_hint)?;
    observer.clear_progress();
    learned.model.reading = reading;

    let render_options = automata_view::Options {
        title: pictures::build_title(&flags.files),
        all: flags.all,
    };
    model_file::save_model(&learned.model, &outputs, &render_options)?;
    observer.save_replay(
        &replay_output,
        || config.describe_method(&sample),
        &learned.model,
        &render_options,
    )?;
    if global_flags.json {
        console::print_json(&learned.build_summary(&sample))?;
    } else {
        console::print_text(&format_report(&learned, &sample, flags.all))?;
        if outputs.is_empty() {
            console::print_text(&display::format_tables(&learned.model, flags.all))?;
        }
    }
    Ok(CommandOutcome::Success)
}

fn learn_stochastic_model(
    sample: &Sample,
    reading: Reading,
    outputs: &OutputFiles,
    flags: &LearnFlags,
    global_flags: &GlobalFlags,
) -> Result<CommandOutcome> {
    for (is_set, flag) in [
        (flags.method != Method::Auto, "--method"),
        (flags.noise, "--noise"),
        (flags.time_limit.is_some(), "--time-limit"),
        (flags.explain.is_set(), "--explain"),
    ] {
        ensure!(!is_set, "{flag} does not apply to --kind stochastic");
    }
    let mut learned = state_merge::learn_stochastic(sample, &mut CliObserver::new())?;
    learned.model.reading = reading;
    let render_options = automata_view::Options {
        title: pictures::build_title(&flags.files),
        all: flags.all,
    };
    model_file::save_stochastic_model(&learned.model, outputs, &render_options)?;
    if global_flags.json {
        console::print_json(&learned.to_summary())?;
    } else {
        console::print_text(&learned.model.format_description())?;
        if outputs.is_empty() {
            console::print_text(&learned.model.format_table(flags.all))?;
        }
    }
    Ok(CommandOutcome::Success)
}

fn read_sample(flags: &LearnFlags, registry: &Registry) -> Result<(Sample, Reading)> {
    let (mut journals, mut files) = (Vec::new(), Vec::new());
    for path in &flags.files {
        match lstar::open_journal(path) {
            Some(journal) => journals.push((path, journal)),
            None => files.push(path.clone()),
        }
    }
    let (mut sample, mut reading) = (Sample::new(), Reading::default());
    if !files.is_empty() {
        let mut observer = CliObserver::new();
        let reader = flags
            .reading
            .build_reader(registry)?
            .with_observer(&mut observer);
        let (traces, report) = reader.sample(reading::iter_sources(&files))?;
        drop(observer);
        reading::print_warnings(&report);
        (sample, reading) = (traces, report.reading);
    }
    for (path, journal) in journals {
        if let damaged_count @ 1.. = lstar::read_journal(journal, path, &mut sample)? {
            let skipped = format_count(damaged_count, "damaged record");
            console::print_warning(&format!("{}: skipped {skipped}", path.display()));
        }
    }
    Ok((sample, reading))
}

fn add_error_hint(error: state_merge::Error) -> anyhow::Error {
    match error {
        state_merge::Error::Sample(SampleError::ContradictoryLabels { .. }) => {
            anyhow!("{error}; correct one of them, or tolerate wrong labels with --noise")
        }
        state_merge::Error::Sample(SampleError::ContradictoryOutputs { .. }) => {
            anyhow!("{error}; if the system's outputs vary, use --kind stochastic")
        }
        error => error.into(),
    }
}

fn get_mislabelled_indices(learned: &Learned) -> &[usize] {
    learned
        .noise
        .as_ref()
        .map_or(&[], |noise| &noise.mislabelled_indices)
}

/// Formats a trace that the model contradicts. A trace that was left out as faulty has a `checker`,
/// which gives the cause.
fn format_overruled_trace(
    names: &Names,
    trace: &Trace<'_>,
    checker: Option<&mut Checker<'_>>,
) -> String {
    let location = names.format_location(trace.origin);
    let location = escape_control_chars(&location);
    if let Some(checker) = checker
        && let Some(failure) = checker.check(names, &Trace::new(trace.events, trace.label))
    {
        let sentence = checker.explain(names, failure.cause).sentence;
        return format!(
            "  {location}: left out: {}",
            escape_control_chars(&sentence)
        );
    }
    let mut events = names
        .events
        .spell(&trace.events[..trace.events.len().min(MAX_SHOWN_EVENTS)]);
    if trace.events.len() > MAX_SHOWN_EVENTS {
        events.push("…".to_owned());
    }
    let label = match trace.label.to_bool() {
        Some(true) => "positive",
        _ => "negative",
    };
    format!(
        "  {location}: overruled the {label} label of {}",
        text::format_word(&events)
    )
}

fn format_report(learned: &Learned, sample: &Sample, show_all: bool) -> String {
    let mut lines: Vec<String> = learned
        .model
        .notes
        .iter()
        .map(|n| escape_control_chars(n).into())
        .collect();
    let headline = format!(
        "{}, learned by {} from {}.",
        display::format_headline(&learned.model),
        learned.method,
        format_count(sample.get_trace_count(), "trace")
    );
    // The note that a machine is unreliable goes before the headline.
    let is_unreliable = learned
        .estimate
        .is_some_and(|estimate| !estimate.is_reliable);
    lines.insert(usize::from(is_unreliable).min(lines.len()), headline);
    lines.extend(learned.model.timing.as_ref().map(ToString::to_string));
    let indices = get_mislabelled_indices(learned);
    let listed_count = if show_all {
        indices.len()
    } else {
        indices.len().min(MAX_LISTED_TRACES)
    };
    if listed_count > 0 {
        let mut checker = learned.false_alarms.map(|_| Checker::new(&learned.model));
        lines.extend(indices[..listed_count].iter().map(|&index| {
            format_overruled_trace(&sample.names, &sample.get_trace(index), checker.as_mut())
        }));
    }
    if listed_count < indices.len() {
        lines.push(format!(
            "  and {} more; --all or --json lists them",
            text::format_thousands((indices.len() - listed_count) as u64)
        ));
    }
    lines.join("\n") + "\n"
}
