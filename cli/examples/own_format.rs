//! The whole of `statelearn`, with one more trace format: transcripts of conversations.
//!
//! ```text
//! == session 17
//! > HELO mail.example
//! < 250 Hello
//! > QUIT
//! < 221 Bye
//! ```
//!
//! Try `cargo run --example own_format -- learn fixtures/mail.transcript`. Decompression, text
//! encodings, grouping, learning and checking all come with it.

use std::process::ExitCode;

use trace_io::{Error, Event, Format, Input, Reading, Registry, Sink};

struct Transcript;

impl Format for Transcript {
    fn name(&self) -> &str {
        "transcript"
    }

    fn extensions(&self) -> &[&str] {
        &["transcript"]
    }

    fn recognise(&self, head: &str, _options: &Reading) -> bool {
        head.starts_with("== session ")
    }

    fn read(&self, input: &mut Input<'_>, sink: &mut Sink<'_>) -> Result<(), Error> {
        let mut session = None;
        while let Some(line) = input.next_line()? {
            let words: Vec<&str> = line.text.split_whitespace().collect();
            match (&words[..], &session) {
                ([], _) => {}
                (["==", "session", id], _) => {
                    sink.begin(id, line.number);
                    session = Some((*id).to_owned());
                }
                ([">" | "<", word, ..], Some(id)) => {
                    sink.event(Event::new(id, word, line.number))?
                }
                (_, Some(_)) => sink.unmatched(line),
                (_, None) => return Err(Error::at(line.number, "start with `== session ID`")),
            }
        }
        Ok(())
    }
}

fn main() -> ExitCode {
    statelearn::run(&Registry::new().with(Transcript), std::env::args_os())
}
