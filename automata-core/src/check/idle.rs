//! The idle time of each open trace of a stream.

use std::time::Duration;

use hashbrown::HashMap;

/// Above this many ids, the less recently active half is dropped. The stream monitor keeps fewer
/// traces than that half open.
const MAX_ID_COUNT: usize = 7 << 18;

struct Activity {
    /// The number of events of the stream before the trace's last one.
    sequence_number: u64,
    /// `None` until the clock first advances, so that no trace expires early.
    idle_time: Option<Duration>,
}

pub(super) struct IdleTracker {
    timeout: Duration,
    activities: HashMap<String, Activity>,
    event_count: u64,
}

impl IdleTracker {
    pub(super) fn new(timeout: Duration) -> IdleTracker {
        IdleTracker {
            timeout,
            activities: HashMap::new(),
            event_count: 0,
        }
    }

    pub(super) fn record_event(&mut self, id: &str) {
        if self.activities.len() >= MAX_ID_COUNT {
            let mut numbers: Vec<u64> = self
                .activities
                .values()
                .map(|activity| activity.sequence_number)
                .collect();
            let median = *numbers.select_nth_unstable(MAX_ID_COUNT / 2).1;
            self.activities
                .retain(|_, activity| activity.sequence_number >= median);
        }
        let activity = Activity {
            sequence_number: self.event_count,
            idle_time: None,
        };
        self.activities.entry_ref(id).insert(activity);
        self.event_count += 1;
    }

    pub(super) fn remove_id(&mut self, id: &str) {
        self.activities.remove(id);
    }

    /// Advances the clock by `elapsed`, and removes and returns the expired ids, the least recently
    /// active first.
    pub(super) fn take_expired_ids(&mut self, elapsed: Duration) -> Vec<String> {
        let expired = self.activities.extract_if(|_, activity| {
            let idle_time = activity
                .idle_time
                .map_or(Duration::ZERO, |time| time.saturating_add(elapsed));
            *activity.idle_time.insert(idle_time) >= self.timeout
        });
        let mut expired: Vec<_> = expired.collect();
        expired.sort_unstable_by_key(|(_, activity)| activity.sequence_number);
        expired.into_iter().map(|(id, _)| id).collect()
    }
}
