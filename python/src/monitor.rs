//! Runs library calls without the GIL, and forwards progress, warnings and Ctrl-C.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use automata_core::files::OutputFiles;
use automata_core::{Observer, Progress};
use pyo3::prelude::*;

use crate::error::convert_error;
use crate::options::Options;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A larger `threads` value is clamped to this, since more threads only add overhead.
const MAX_THREAD_COUNT: usize = 256;

/// The connection of one call to its `statelearn._diagnostics.Listener`.
pub(crate) struct Monitor {
    listener: Py<PyAny>,
    latest_progress: Mutex<Option<Progress>>,
    /// The first exception of a signal handler or a callback. It cancels the call.
    exception: OnceLock<PyErr>,
}

/// The [`Observer`] of a [`Monitor`].
pub(crate) struct MonitorObserver<'a> {
    monitor: &'a Monitor,
    /// `None` if another thread polls the interpreter.
    next_poll_time: Option<Instant>,
}

impl Monitor {
    /// Runs `work` on the calling thread, as callbacks with thread-local state require.
    pub(crate) fn run_on_caller<T: Send>(
        listener: &Bound<'_, PyAny>,
        work: impl FnOnce(&Arc<Monitor>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let monitor = Arc::new(Monitor {
            listener: listener.clone().unbind(),
            latest_progress: Mutex::new(None),
            exception: OnceLock::new(),
        });
        let result = listener.py().detach(|| work(&monitor));
        match monitor.exception.get() {
            Some(exception) => Err(exception.clone_ref(listener.py())),
            None => result.map_err(convert_error),
        }
    }

    /// Runs `work` in a thread pool, while the calling thread polls the interpreter. Each call has
    /// its own pool, because a global one would deadlock in a forked process.
    ///
    /// If `work` is still running one poll interval after a cancellation, it finishes in the
    /// background and its result is discarded.
    pub(crate) fn run_in_pool<T: Send + 'static>(
        listener: &Bound<'_, PyAny>,
        options: &str,
        work: impl FnOnce(Options, &Monitor) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        Self::run_on_caller(listener, |monitor| {
            let mut options = Options::from_json(options)?;
            let thread_count: Option<NonZeroUsize> = options.take_value("threads")?;
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(thread_count.map_or(0, |count| count.get().min(MAX_THREAD_COUNT)))
                // The default handler aborts the process. The panic is reported below instead.
                .panic_handler(drop)
                .build()?;
            let (sender, receiver) = mpsc::channel();
            let worker_monitor = Arc::clone(monitor);
            pool.spawn(move || drop(sender.send(work(options, &worker_monitor))));
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => {
                        monitor.require_not_cancelled()?;
                        monitor.poll_interpreter();
                    }
                    Err(RecvTimeoutError::Disconnected) => bail!("the worker thread panicked"),
                }
            }
        })
    }

    /// Like [`OutputFiles::write_atomically`], but a cancelled call replaces no file.
    pub(crate) fn write_outputs(
        &self,
        outputs: &OutputFiles,
        mut write_content: impl FnMut(&str, &mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        Ok(outputs.write_atomically(|extension, out| {
            write_content(extension, out)?;
            self.require_not_cancelled()
        })?)
    }

    fn require_not_cancelled(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), "the call was cancelled");
        Ok(())
    }

    /// The observer for work in [`Monitor::run_in_pool`].
    pub(crate) fn create_observer(&self) -> MonitorObserver<'_> {
        MonitorObserver {
            monitor: self,
            next_poll_time: None,
        }
    }

    /// The observer for work in [`Monitor::run_on_caller`].
    pub(crate) fn create_polling_observer(&self) -> MonitorObserver<'_> {
        MonitorObserver {
            monitor: self,
            next_poll_time: Some(Instant::now() + POLL_INTERVAL),
        }
    }

    /// Calls `callback` with the GIL. An exception cancels the call, and is raised at its end.
    pub(crate) fn call_python<T>(
        &self,
        callback: impl FnOnce(Python<'_>) -> PyResult<T>,
    ) -> Option<T> {
        if self.is_cancelled() {
            return None;
        }
        Python::attach(|py| {
            callback(py)
                .map_err(|exception| drop(self.exception.set(exception)))
                .ok()
        })
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.exception.get().is_some()
    }

    pub(crate) fn add_warnings(&self, messages: impl IntoIterator<Item = impl AsRef<str>>) {
        for message in messages {
            self.call_python(|py| {
                (self.listener).call_method1(py, "add_warning", (message.as_ref(),))
            });
        }
    }

    /// Runs the pending signal handlers, and reports the latest progress.
    fn poll_interpreter(&self) {
        let progress = (self.latest_progress.lock().ok()).and_then(|mut latest| latest.take());
        self.call_python(|py| {
            py.check_signals()?;
            if let Some(progress) = progress {
                (self.listener).call_method1(py, "show_progress", (progress.to_string(),))?;
            }
            Ok(())
        });
    }
}

impl Observer for MonitorObserver<'_> {
    fn on_progress(&mut self, progress: Progress) {
        if let Ok(mut latest) = self.monitor.latest_progress.lock() {
            *latest = Some(progress);
        }
        if self
            .next_poll_time
            .is_some_and(|time| Instant::now() >= time)
        {
            self.monitor.poll_interpreter();
            self.next_poll_time = Some(Instant::now() + POLL_INTERVAL);
        }
    }

    fn on_message(&mut self, message: &str) {
        self.monitor.add_warnings([message]);
    }

    fn is_cancelled(&self) -> bool {
        self.monitor.is_cancelled()
    }
}
