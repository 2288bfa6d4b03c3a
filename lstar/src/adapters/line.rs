//! A system that uses the line protocol, and is restarted or reconnected after each fault.

use std::time::Duration;
use std::{io, thread};

use super::connection::{Connection, ProtocolError};
use super::protocol::Protocol;
use crate::system::{Fault, System, truncate_for_message};

/// The time allowed for a process to exit after its input closes, and for a server to restart. A
/// longer period delays shutdown and recovery.
const GRACE_PERIOD: Duration = Duration::from_millis(500);

/// A system behind an adapter that reads an input on one line and writes the output on one line.
///
/// The adapter is started, or connected to, at the first reset and again after each fault. Lines
/// before its first reply are skipped as a banner; any later extra line is a permanent fault.
pub struct LineSystem {
    endpoint: Endpoint,
    protocol: Protocol,
    connection: Option<Connection>,
    /// Whether a previous connection failed.
    is_reconnecting: bool,
    /// Set once the adapter has sent an extra line. A restart cannot recover from that, because
    /// replies that were already returned may belong to other inputs.
    extra_line_error: Option<String>,
}

enum Endpoint {
    Command(Vec<String>),
    Tcp(String),
}

impl LineSystem {
    /// An adapter run as `command`, a program and its arguments, without a shell.
    ///
    /// The adapter and its child processes are killed when this value is dropped or this process
    /// exits.
    pub fn from_command(command: Vec<String>, protocol: Protocol) -> Self {
        Self {
            endpoint: Endpoint::Command(command),
            protocol,
            connection: None,
            is_reconnecting: false,
            extra_line_error: None,
        }
    }

    /// An adapter that listens at `address`, written `HOST:PORT`.
    pub fn from_tcp_address(address: &str, protocol: Protocol) -> Self {
        Self {
            endpoint: Endpoint::Tcp(address.to_owned()),
            protocol,
            connection: None,
            is_reconnecting: false,
            extra_line_error: None,
        }
    }

    fn open_connection(&mut self) -> io::Result<Connection> {
        let is_reconnecting = std::mem::replace(&mut self.is_reconnecting, true);
        match &self.endpoint {
            Endpoint::Command(command) => Connection::spawn_adapter(command),
            Endpoint::Tcp(address) => {
                if is_reconnecting {
                    // Allow time for the server to be restarted.
                    thread::sleep(GRACE_PERIOD.min(self.protocol.timeout));
                }
                Connection::connect_tcp(address, self.protocol.timeout).map_err(|cause| {
                    io::Error::other(format!("cannot connect to {address}: {cause}"))
                })
            }
        }
    }

    fn send_request(&mut self, line: &str, has_reply: bool) -> Result<String, Fault> {
        let connection = self
            .connection
            .as_mut()
            .ok_or("the system must be reset before its first input")?;
        let reply = connection.send_line(line).and_then(|()| match has_reply {
            true => connection.receive_line(self.protocol.timeout),
            false => Ok(String::new()),
        });
        reply.map_err(|cause| {
            self.close_with_fault(
                &format!("was sent `{}`", truncate_for_message(line)),
                &cause,
            )
        })
    }

    fn close_with_fault(&mut self, context: &str, cause: &ProtocolError) -> Fault {
        let name = match &self.endpoint {
            Endpoint::Command(command) => command.join(" "),
            Endpoint::Tcp(address) => address.clone(),
        };
        let mut message = format!("`{name}` {context} and {cause}");
        if let Some(connection) = self.connection.take() {
            message = connection.kill_and_describe(message);
        }
        if matches!(cause, ProtocolError::ExtraLine(_)) {
            self.extra_line_error = Some(message.clone());
        }
        message.into()
    }

    fn require_no_extra_line(&self) -> Result<(), Fault> {
        match &self.extra_line_error {
            Some(message) => Err(message.as_str().into()),
            None => Ok(()),
        }
    }
}

impl System for LineSystem {
    fn reset(&mut self) -> Result<String, Fault> {
        self.require_no_extra_line()?;
        if self.connection.is_none() {
            self.connection = Some(self.open_connection()?);
        }
        self.send_request(&self.protocol.reset_word.clone(), self.protocol.reset_reply)
    }

    fn step(&mut self, input: &str) -> Result<String, Fault> {
        self.send_request(input, true)
    }

    fn verify_replies(&mut self) -> Result<(), Fault> {
        self.require_no_extra_line()?;
        let result = self
            .connection
            .as_mut()
            .map_or(Ok(()), Connection::verify_replies);
        result.map_err(|cause| self.close_with_fault("answered the last request", &cause))
    }
}

impl Drop for LineSystem {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            connection.close(GRACE_PERIOD);
        }
    }
}
