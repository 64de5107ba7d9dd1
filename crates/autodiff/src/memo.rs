//! Finding what a trace has recorded before, without a table as large as the trace.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// Small enough to stay in cache.
const MOST_RECENT: usize = 28_000;

/// Remembers recent keys, and for good those that have come twice. Forgetting one only costs a
/// repeated operation.
pub(crate) struct Memo<K> {
    recent: FxHashMap<K, u32>,
    repeated: FxHashMap<K, u32>,
}

impl<K> Default for Memo<K> {
    fn default() -> Self {
        Memo { recent: FxHashMap::default(), repeated: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + Hash> Memo<K> {
    /// The number that the key was given before, or else `next`, which it now has.
    #[inline]
    pub fn number(&mut self, key: K, next: u32) -> u32 {
        if let Some(&known) = self.repeated.get(&key) {
            return known;
        }
        if self.recent.len() >= MOST_RECENT {
            self.recent.clear();
        }
        let number = *self.recent.entry(key).or_insert(next);
        if number != next {
            self.repeated.insert(key, number);
        }
        number
    }

    pub fn forget_from(&mut self, first: u32) {
        self.recent.retain(|_, number| *number < first);
        self.repeated.retain(|_, number| *number < first);
    }
}
