//! A bounded set of the ids of traces whose state has been discarded.

use std::collections::VecDeque;

use hashbrown::HashSet;

/// The capacity of a hash table with 2^20 buckets, which takes 9 MiB.
pub(super) const GENERATION_CAPACITY: usize = 7 << 17;

/// The 64-bit hashes of trace ids, in generations. The oldest generation is dropped when the set
/// is full. Unlike a Bloom filter, the set does not report more false positives as it ages.
pub(super) struct RetiredIds {
    /// The newest generation is at the front.
    generations: VecDeque<HashSet<u64>>,
    max_generations: usize,
    generation_capacity: usize,
    has_overflowed: bool,
}

impl RetiredIds {
    pub(super) fn new(max_generations: usize, generation_capacity: usize) -> Self {
        Self {
            generations: VecDeque::new(),
            max_generations,
            generation_capacity,
            has_overflowed: false,
        }
    }

    pub(super) fn insert(&mut self, key: u64) {
        let newest = self.generations.front();
        if newest.is_none_or(|keys| keys.len() >= self.generation_capacity) {
            self.has_overflowed |= self.generations.len() == self.max_generations;
            self.generations.truncate(self.max_generations - 1);
            self.generations.push_front(HashSet::new());
        }
        self.generations[0].insert(key);
    }

    pub(super) fn contains(&self, key: u64) -> bool {
        self.generations.iter().any(|keys| keys.contains(&key))
    }

    pub(super) fn remove(&mut self, key: u64) {
        for keys in &mut self.generations {
            keys.remove(&key);
        }
    }

    /// Whether any id has been dropped, so that an absent id may still be a retired one.
    pub(super) fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }
}
