//! `statelearn serve`

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, ensure};
use automata_core::stochastic::{AnyKind, AnyModel};
use lstar::Protocol;

use crate::arguments::GlobalFlags;
use crate::outcome::CommandOutcome;
use crate::system::ResetFlags;
use crate::{console, model_file};

const EXAMPLES: &str = "\
Examples:
  statelearn probe --exec 'statelearn serve server.dot' --inputs open,read,close
  statelearn serve server.dot --tcp 7000";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct ServeFlags {
    /// A .json or .dot model
    model: PathBuf,
    /// Listen on a port instead of standard input and output. The default host is 127.0.0.1, and
    /// port 0 selects a free port. Each connection has its own state
    #[arg(
        long,
        visible_alias = "listen",
        alias = "port",
        value_name = "[HOST:]PORT"
    )]
    tcp: Option<String>,
    #[command(flatten)]
    reset: ResetFlags,
    /// What a DOT file describes: dfa, moore, mealy or stochastic [default: what its labels
    /// suggest]
    #[arg(long)]
    kind: Option<AnyKind>,
}

pub(crate) fn run_serve(flags: &ServeFlags, global_flags: &GlobalFlags) -> Result<CommandOutcome> {
    ensure!(
        flags.model != *"-" || flags.tcp.is_some(),
        "standard input carries the queries, so the model must be a file"
    );
    let model = model_file::load_any_model(&flags.model, flags.kind)?;
    let protocol = flags.reset.build_protocol();
    let (inputs, outputs) = match &model {
        AnyModel::Deterministic(it) => (it.machine.get_inputs(), it.machine.get_outputs()),
        AnyModel::Stochastic(it) => (it.machine.get_inputs(), it.machine.get_outputs()),
    };
    protocol.validate_names(inputs.iter_names(), outputs.iter_names())?;
    let seed = global_flags.seed;
    match &flags.tcp {
        Some(address) => serve_tcp(address, &model, seed, &protocol)?,
        None => serve_session(
            &model,
            seed,
            &protocol,
            io::stdin().lock(),
            io::stdout().lock(),
        )?,
    }
    Ok(CommandOutcome::Success)
}

fn serve_session(
    model: &AnyModel,
    seed: u64,
    protocol: &Protocol,
    input: impl BufRead,
    output: impl Write,
) -> io::Result<()> {
    match model {
        AnyModel::Deterministic(it) => lstar::serve_model(&it.machine, protocol, input, output),
        AnyModel::Stochastic(it) => {
            lstar::serve_stochastic_model(&it.machine, seed, protocol, input, output)
        }
    }
}

/// Serves each connection with its own seed: `seed` plus the number of earlier connections.
fn serve_tcp(address: &str, model: &AnyModel, seed: u64, protocol: &Protocol) -> Result<()> {
    let listener = match address.trim_start_matches(':').parse::<u16>() {
        Ok(port) => TcpListener::bind(("127.0.0.1", port)),
        Err(_) => TcpListener::bind(address),
    };
    let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
    console::print_note(&format!("Listening on {}", listener.local_addr()?));
    let serve_connection = |stream: TcpStream, index: u64| {
        stream.set_nodelay(true)?;
        serve_session(
            model,
            seed.wrapping_add(index),
            protocol,
            BufReader::new(&stream),
            &stream,
        )
    };
    // An error on one connection must not end the other sessions.
    let report_error = |error: io::Error| {
        if !matches!(
            error.kind(),
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset
        ) {
            console::print_warning(&format!("dropped a connection: {error}"));
        }
    };
    thread::scope(|scope| {
        for (index, stream) in (0..).zip(listener.incoming()) {
            let spawn_handler = |stream| {
                thread::Builder::new().spawn_scoped(scope, move || {
                    serve_connection(stream, index).map_err(report_error)
                })
            };
            stream
                .and_then(spawn_handler)
                .map_or_else(report_error, drop);
        }
    });
    Ok(())
}
