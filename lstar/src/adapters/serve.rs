//! Simulating a model over the line protocol.

use std::io::{self, BufRead, Read, Write};

use automata_core::stochastic::{Simulator, StochasticMachine};
use automata_core::{Kind, Machine, StateId, Symbol};

use super::protocol::Protocol;
use crate::structures::automaton::NO_TRANSITION;

/// The reply to a reset of a machine whose states have no outputs.
const RESET_REPLY: &str = "ok";

/// Replies to each line of `input` with the output of `machine`, until `input` ends.
///
/// After a missing transition, and until the next reset, a DFA replies `0` and other machines reply
/// [`NO_TRANSITION`]. An input that is not in the machine's alphabet is a missing transition.
///
/// # Errors
/// If reading or writing fails, if a line is too long, or if the protocol cannot carry the
/// machine's names.
pub fn serve_model(
    machine: &Machine,
    protocol: &Protocol,
    input: impl BufRead,
    output: impl Write,
) -> io::Result<()> {
    protocol
        .validate_names(
            machine.get_inputs().iter_names(),
            machine.get_outputs().iter_names(),
        )
        .map_err(io::Error::other)?;
    let missing_output = if machine.get_kind() == Kind::Dfa {
        "0"
    } else {
        NO_TRANSITION
    };
    let output_name = |symbol: Symbol| machine.get_outputs().get_name(symbol);
    let mut state = Some(StateId::START);
    serve_requests(protocol, input, output, |request| {
        let Some(name) = request else {
            state = Some(StateId::START);
            return machine
                .get_state_output(StateId::START)
                .map_or(RESET_REPLY, output_name);
        };
        let transition = state.and_then(|state| {
            machine.get_transition(state, machine.get_inputs().get_symbol(name)?)
        });
        state = transition.map(|transition| transition.target);
        transition.map_or(missing_output, |transition| output_name(transition.output))
    })
}

/// Like [`serve_model`], with outputs that are sampled from `machine` by `seed`.
///
/// # Errors
/// As for [`serve_model`].
pub fn serve_stochastic_model(
    machine: &StochasticMachine,
    seed: u64,
    protocol: &Protocol,
    input: impl BufRead,
    output: impl Write,
) -> io::Result<()> {
    let (inputs, outputs) = (machine.get_inputs(), machine.get_outputs());
    protocol
        .validate_names(inputs.iter_names(), outputs.iter_names())
        .map_err(io::Error::other)?;
    let mut simulator = Simulator::new(machine, seed);
    let unknown_input = Symbol(inputs.len() as u32);
    serve_requests(protocol, input, output, |request| {
        let Some(name) = request else {
            simulator.reset_state();
            return RESET_REPLY;
        };
        let transition = simulator.apply_input(inputs.get_symbol(name).unwrap_or(unknown_input));
        transition.map_or(NO_TRANSITION, |transition| {
            outputs.get_name(transition.output)
        })
    })
}

/// Replies to each line of `input` with the result of `handle_request`, whose argument is `None`
/// for a reset.
fn serve_requests<'m>(
    protocol: &Protocol,
    mut input: impl BufRead,
    mut output: impl Write,
    mut handle_request: impl FnMut(Option<&[u8]>) -> &'m str,
) -> io::Result<()> {
    let (mut line, mut reply) = (Vec::new(), Vec::new());
    loop {
        line.clear();
        match input
            .by_ref()
            .take(Protocol::MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)?
        {
            0 => return Ok(()),
            1..=Protocol::MAX_LINE_BYTES => {}
            _ => {
                return Err(io::Error::other(
                    "a line is longer than 1 MiB; send one input on each line",
                ));
            }
        }
        let request = line.strip_suffix(b"\n").unwrap_or(&line);
        let request = request.strip_suffix(b"\r").unwrap_or(request);
        let is_reset = request == protocol.reset_word.as_bytes();
        let response = handle_request((!is_reset).then_some(request));
        if is_reset && !protocol.reset_reply {
            continue;
        }
        reply.clear();
        writeln!(reply, "{response}")?;
        output.write_all(&reply)?;
        output.flush()?;
    }
}
