//! Assigns indices to trace ids in order of first appearance.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::text::scan::load_partial_u64;

/// Strings stored contiguously, so that millions of ids need no allocation each.
#[derive(Default)]
pub(super) struct StringArena {
    text: String,
    ends: Vec<usize>,
}

impl StringArena {
    #[inline]
    pub(super) fn push(&mut self, string: &str) {
        self.text.push_str(string);
        self.ends.push(self.text.len());
    }

    #[inline]
    pub(super) fn get(&self, index: usize) -> &str {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous_index| self.ends[previous_index]);
        &self.text[start..self.ends[index]]
    }

    fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }
}

/// A short id stored inline, which avoids a memory access to compare it; or else the hash of a long
/// id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(Rust, packed(4))]
struct IdKey {
    start: u64,
    /// Up to three more bytes, with the length in the high byte.
    rest: u32,
}

impl IdKey {
    const MAX_INLINE_BYTES: usize = 11;
    const HASHED_MARKER: u32 = u32::MAX;
}

#[derive(Default)]
pub(super) struct TraceIdTable {
    ids: StringArena,
    /// The latest trace with each id.
    table: HashTable<(IdKey, u32)>,
    hasher: DefaultHashBuilder,
    keys: Vec<(IdKey, u64)>,
}

impl TraceIdTable {
    #[inline]
    fn compute_key(&self, id: &str) -> IdKey {
        let length = (id.len() as u32) << 24;
        match id.as_bytes().split_first_chunk() {
            _ if id.len() > IdKey::MAX_INLINE_BYTES => IdKey {
                start: self.hasher.hash_one(id),
                rest: IdKey::HASHED_MARKER,
            },
            Some((start, rest)) => IdKey {
                start: u64::from_le_bytes(*start),
                rest: length | load_partial_u64(rest) as u32,
            },
            None => IdKey {
                start: load_partial_u64(id.as_bytes()),
                rest: length,
            },
        }
    }

    /// The index of the trace with this `id`. A new trace is created if `force_new`, or if there is
    /// none.
    pub(super) fn get_or_insert_index(&mut self, id: &str, force_new: bool) -> u32 {
        let key = self.compute_key(id);
        let is_same = |&(known, trace): &(IdKey, u32)| {
            known == key && (key.rest != IdKey::HASHED_MARKER || self.ids.get(trace as usize) == id)
        };
        let new_index = self.ids.len() as u32;
        let hash = |key: IdKey| self.hasher.hash_one(key);
        match self.table.entry(hash(key), is_same, |known| hash(known.0)) {
            Entry::Occupied(entry) if !force_new => return entry.get().1,
            entry => drop(entry.insert((key, new_index))),
        }
        self.ids.push(id);
        new_index
    }

    /// Fills `traces` with the trace index of each of `count` ids, or `None` if the fast lookup
    /// fails. Each stage is a short loop over all of them, so that the processor overlaps their
    /// cache misses.
    pub(super) fn find_batch<'a>(
        &mut self,
        count: usize,
        id: impl Fn(usize) -> &'a str,
        traces: &mut Vec<Option<u32>>,
    ) {
        let mut keys = std::mem::take(&mut self.keys);
        keys.clear();
        keys.extend(
            (0..count)
                .map(|index| self.compute_key(id(index)))
                .map(|key| (key, self.hasher.hash_one(key))),
        );
        let find = |&(key, hash): &(IdKey, u64)| self.table.find(hash, |entry| entry.0 == key);
        traces.clear();
        traces.extend(keys.iter().map(|key| find(key).map(|entry| entry.1)));
        for index in (0..count).filter(|&index| keys[index].0.rest == IdKey::HASHED_MARKER) {
            traces[index].take_if(|trace| self.ids.get(*trace as usize) != id(index));
        }
        self.keys = keys;
    }

    pub(super) fn into_strings(self) -> StringArena {
        self.ids
    }
}
