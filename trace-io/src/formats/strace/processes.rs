//! Assigns each line to its process.
//!
//! On standard error, strace writes `[pid N]` only while it traces several processes. `-q` omits
//! the notes of new processes, and `-qq` those of exits too, so both are inferred from the calls.

use hashbrown::{HashMap, HashSet};

use super::syntax::{Entry, is_fork, parse_child_pid, parse_line, shows_result};
use crate::{Error, Event, Line, Sink};

struct Process {
    id: String,
    first_line: u64,
    /// The name of its unfinished call, or an empty string.
    pending_call: String,
    /// Whether its trace has ended with an exit call. A `+++ exited` line may still follow.
    has_exited: bool,
}

#[derive(Default)]
pub(super) struct ProcessTable {
    /// By process id. The root, whose lines have had no prefix so far, is under `None`.
    traced: HashMap<Option<u32>, Process>,
    /// The descendants of the root that were reported while its id was unknown.
    child_pids: HashSet<u32>,
    min_child_pid: Option<u32>,
    /// Whether the root's children are reported when they are created, and not only when they exit.
    reports_forks: bool,
    /// The number of unfinished forks, whose children may have lines before they are reported.
    pending_fork_count: usize,
}

impl ProcessTable {
    /// Handles `strace: Process N attached`.
    pub(super) fn announce_child(&mut self, pid: u32) {
        self.reports_forks = true;
        self.add_child(pid);
    }

    fn add_child(&mut self, pid: u32) {
        if self.traced.contains_key(&None) {
            self.child_pids.insert(pid);
            self.min_child_pid = Some(self.min_child_pid.map_or(pid, |min| min.min(pid)));
        }
    }

    /// Whether only later lines can show if the id in `line` is that of the root.
    pub(super) fn needs_lookahead(&self, line: &str) -> bool {
        line.starts_with("[pid") && self.min_child_pid.is_none() && self.traced.contains_key(&None)
    }

    /// `lookahead` is the text after `line`, if [`ProcessTable::needs_lookahead`] asked for it.
    pub(super) fn read_line(
        &mut self,
        line: Line<'_>,
        lookahead: &str,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        let Some((pid, entry)) = parse_line(line.text) else {
            if !line.text.trim().is_empty() {
                sink.unmatched(line);
            }
            return Ok(());
        };
        if entry != Entry::Ignored {
            let key = match pid {
                Some(pid) => self.resolve_prefixed(pid, entry, lookahead),
                None => self.resolve_unprefixed(entry, line.text, sink)?,
            };
            self.record_entry(key, entry, line.number, sink)?;
        }
        if let Some(child_pid) = parse_child_pid(entry, line.text) {
            self.reports_forks |=
                matches!(entry, Entry::Call { name, .. } | Entry::Resumed(name) if is_fork(name));
            self.add_child(child_pid);
        }
        Ok(())
    }

    fn record_entry(
        &mut self,
        key: Option<u32>,
        entry: Entry<'_>,
        line: u64,
        sink: &mut Sink<'_>,
    ) -> Result<(), Error> {
        // A call after the exit is from a new process that reuses the id.
        let process = match self.traced.get_mut(&key) {
            Some(process) if !process.has_exited || matches!(entry, Entry::Exit(_)) => process,
            _ => self.start_process(key, line, sink),
        };
        let (event, call, is_finished) = match entry {
            Entry::Call { name, is_finished } => (Some(name), name, is_finished),
            Entry::Resumed(name) => (process.pending_call.is_empty().then_some(name), name, true),
            Entry::Exit(cause) => (cause, "", true),
            Entry::Ignored => (None, "", true),
        };
        let was_forking = is_fork(&process.pending_call);
        process.pending_call.clear();
        process
            .pending_call
            .push_str(if is_finished { "" } else { call });
        if let Some(name) = event {
            sink.event(Event::new(&process.id, name, line))?;
        }
        let is_exit_line = matches!(entry, Entry::Exit(_));
        let is_exit_call = is_finished && matches!(call, "exit" | "exit_group" | "_exit");
        if (is_exit_line || is_exit_call) && !std::mem::replace(&mut process.has_exited, true) {
            sink.end_trace(&process.id)?;
        }
        if is_exit_line {
            self.traced.remove(&key);
        }
        self.pending_fork_count = (self.pending_fork_count
            + usize::from(!is_finished && is_fork(call)))
        .saturating_sub(usize::from(was_forking));
        Ok(())
    }

    fn start_process(&mut self, key: Option<u32>, line: u64, sink: &mut Sink<'_>) -> &mut Process {
        if key.is_none() {
            (self.child_pids, self.min_child_pid, self.reports_forks) = Default::default();
        }
        let id = key.map_or_else(|| sink.get_file_name().to_owned(), |pid| pid.to_string());
        sink.begin(&id, line);
        let process = Process {
            id,
            first_line: line,
            pending_call: String::new(),
            has_exited: false,
        };
        self.traced.entry(key).insert(process).into_mut()
    }

    /// A line without a prefix is from the only traced process, so all others have ended.
    fn resolve_unprefixed(
        &mut self,
        entry: Entry<'_>,
        line: &str,
        sink: &mut Sink<'_>,
    ) -> Result<Option<u32>, Error> {
        // Among processes that may have ended silently, the oldest is the likeliest survivor.
        let survivor = self.traced.iter().min_by_key(|(_, process)| {
            let is_resumed = entry == Entry::Resumed(&process.pending_call);
            (!is_resumed, process.has_exited, process.first_line)
        });
        let key = match survivor {
            Some((&key, process)) if !process.has_exited || matches!(entry, Entry::Exit(_)) => key,
            _ => None,
        };
        // The program's own output may resemble a call, but has no result.
        if self.traced.len() > 1 && shows_result(line) {
            let mut ended: Vec<_> = self
                .traced
                .extract_if(|&other, _| other != key)
                .map(|entry| entry.1)
                .collect();
            ended.sort_by_key(|process| process.first_line);
            for process in ended.iter().filter(|process| !process.has_exited) {
                sink.end_trace(&process.id)?;
            }
            self.traced.shrink_to_fit();
        }
        Ok(key)
    }

    fn resolve_prefixed(&mut self, pid: u32, entry: Entry<'_>, lookahead: &str) -> Option<u32> {
        let key = Some(pid);
        if self.traced.contains_key(&None) && !self.traced.contains_key(&key) {
            if self.is_root(pid, entry, lookahead) {
                let root = self.traced.remove(&None);
                self.traced.extend(root.map(|root| (key, root)));
            } else {
                self.add_child(pid);
            }
        }
        key
    }

    /// Whether `pid`, which appears for the first time, is the id of the root.
    fn is_root(&self, pid: u32, entry: Entry<'_>, lookahead: &str) -> bool {
        let root = &self.traced[&None];
        if self.child_pids.contains(&pid) {
            return false;
        }
        // While the root is in a call, its next line is the resumption or its death.
        if !root.pending_call.is_empty() {
            return entry == Entry::Resumed(&root.pending_call);
        }
        if self.reports_forks && self.pending_fork_count == 0 {
            return true;
        }
        // Process ids increase, apart from a rare wraparound.
        if let Some(min_child_pid) = self.min_child_pid {
            return pid < min_child_pid;
        }
        // Forks are filtered out. A child usually starts with `execve`, and ends before the root.
        let shows_child = |line: &str| {
            parse_line(line).is_some_and(|(other_pid, other_entry)| {
                other_pid.is_some_and(|other| {
                    other < pid || other == pid && matches!(other_entry, Entry::Exit(_))
                }) || parse_child_pid(other_entry, line) == Some(pid)
            })
        };
        !matches!(entry, Entry::Call { name: "execve", .. } | Entry::Exit(_))
            && !lookahead.lines().any(shows_child)
    }
}
