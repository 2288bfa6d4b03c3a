//! Inserts event batches into the store, on a background thread once the input is long, so that
//! parsing is not blocked.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::store::{EventBatch, EventStore};

/// The number of consecutive batches after which the background thread starts. On shorter input,
/// starting it costs more time than it saves.
const BATCHES_BEFORE_THREAD: usize = 16;
const MAX_QUEUED_BATCHES: usize = 8;

#[derive(Default)]
pub(super) struct BatchWriter {
    /// Empty while the worker owns the store.
    store: EventStore,
    worker: Option<Worker>,
    consecutive_batch_count: usize,
}

struct Worker {
    batch_sender: SyncSender<EventBatch>,
    empty_batch_receiver: Receiver<EventBatch>,
    thread: JoinHandle<EventStore>,
}

impl BatchWriter {
    /// Inserts `batch` or queues it for insertion, and replaces it with an empty one.
    pub(super) fn submit_batch(&mut self, batch: &mut EventBatch) {
        self.consecutive_batch_count += 1;
        if self.consecutive_batch_count == BATCHES_BEFORE_THREAD && rayon::current_num_threads() > 1
        {
            self.worker = Some(Worker::spawn_thread(std::mem::take(&mut self.store)));
        }
        let Some(worker) = &self.worker else {
            return self.store.insert_batch(batch);
        };
        let empty_batch = worker.empty_batch_receiver.try_recv().unwrap_or_default();
        // Sending fails only if the worker has panicked, and joining it propagates the panic.
        let _ = worker
            .batch_sender
            .send(std::mem::replace(batch, empty_batch));
    }

    /// Returns the store after inserting all submitted batches and then `last_batch`.
    pub(super) fn flush_and_get_store(&mut self, last_batch: &mut EventBatch) -> &mut EventStore {
        self.consecutive_batch_count = 0;
        if let Some(Worker {
            batch_sender,
            thread,
            ..
        }) = self.worker.take()
        {
            drop(batch_sender);
            self.store = thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.store.insert_batch(last_batch);
        &mut self.store
    }
}

impl Worker {
    fn spawn_thread(mut store: EventStore) -> Self {
        let (batch_sender, batch_receiver) = mpsc::sync_channel(MAX_QUEUED_BATCHES);
        let (empty_batch_sender, empty_batch_receiver) = mpsc::channel();
        let thread = thread::spawn(move || {
            for mut batch in batch_receiver {
                store.insert_batch(&mut batch);
                // The receiver may have been dropped.
                let _ = empty_batch_sender.send(batch);
            }
            store
        });
        Self {
            batch_sender,
            empty_batch_receiver,
            thread,
        }
    }
}
