//! Finding what a trace has recorded before, without a table as large as the trace.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// Small enough to stay in cache.
const MOST_RECENT: usize = 28_000;

/// The key itself stays in the graph.
#[derive(Clone, Copy)]
struct Entry {
    digest: u32,
    number: u32,
}

impl Entry {
    /// The table looks at both the lowest and the highest bits.
    #[inline]
    fn hash(&self) -> u64 {
        u64::from(self.digest) << 32 | u64::from(self.digest)
    }
}

/// Remembers recent keys, and keeps those seen twice permanently. Forgetting one only costs a
/// repeated operation.
#[derive(Default)]
pub(crate) struct Memo {
    recent: HashTable<Entry>,
    repeated: HashTable<Entry>,
}

impl Memo {
    /// The number that the key was given before, as `has_key` confirms. Otherwise it now has `next`.
    #[inline]
    pub fn find(
        &mut self,
        key: impl Hash,
        next: u32,
        has_key: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let hash = FxBuildHasher.hash_one(key);
        let new = Entry { digest: (hash ^ hash >> 32) as u32, number: next };
        let matches = |entry: &Entry| entry.digest == new.digest && has_key(entry.number);
        if let Some(known) = self.repeated.find(new.hash(), matches) {
            return Some(known.number);
        }
        if let Some(&known) = self.recent.find(new.hash(), matches) {
            self.repeated.insert_unique(new.hash(), known, Entry::hash);
            return Some(known.number);
        }
        if self.recent.len() >= MOST_RECENT {
            self.recent.clear();
        }
        self.recent.insert_unique(new.hash(), new, Entry::hash);
        None
    }

    pub fn forget_from(&mut self, first: u32) {
        self.recent.retain(|entry| entry.number < first);
        self.repeated.retain(|entry| entry.number < first);
    }
}
