//! An insert-only hash set with linear probing.
//!
//! A slot changes once, from empty to a key, and the key is the whole entry. So nothing needs to
//! be published beside it, and relaxed ordering is enough.

use twinlane::prelude::*;

/// A set of nonzero keys, in slots that start as zeros.
#[derive(Clone, Copy)]
pub struct HashSet<'a>(pub &'a [GlobalAtomic<u64>]);

/// What [`HashSet::insert`] did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Insert {
    /// This call added the key. Of all the calls with one key, only one gets this.
    Added,
    /// The key was there.
    Present,
    /// Every slot holds another key, or the key is zero.
    Refused,
}

impl<'a> HashSet<'a> {
    /// Every slot, starting from the key's own.
    fn probe(self, key: u64) -> impl Iterator<Item = &'a GlobalAtomic<u64>> {
        let (hash, len) = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15), self.0.len());
        // Scales the hash to the table without a division, which a GPU does slowly.
        let home = ((u128::from(hash) * len as u128) >> 64) as usize;
        (home..home + len).map(move |at| &self.0[if at < len { at } else { at - len }])
    }

    /// Adds `key`.
    pub fn insert(self, key: u64) -> Insert {
        for slot in self.probe(key).take_while(|_| key != 0) {
            // A load is cheaper than a failing exchange, and most probes meet a full slot.
            let found = match slot.load(Relaxed) {
                0 => slot.compare_exchange(0, key, Relaxed, Relaxed),
                other => Err(other),
            };
            match found {
                Ok(_) => return Insert::Added,
                Err(other) if other == key => return Insert::Present,
                Err(_) => {}
            }
        }
        Insert::Refused
    }

    /// Whether `key` has been added.
    pub fn contains(self, key: u64) -> bool {
        self.probe(key)
            .map(|slot| slot.load(Relaxed))
            .take_while(|&found| found != 0)
            .any(|found| found == key)
    }
}

/// Inserts `keys`, adding to `distinct` the new ones and to `refused` those that found no room.
#[kernel]
pub fn count_distinct(
    keys: &[u64],
    slots: &[GlobalAtomic<u64>],
    distinct: &GlobalAtomic<u32>,
    refused: &GlobalAtomic<u32>,
) {
    for i in grid::stride(keys.len()) {
        match HashSet(slots).insert(keys[i]) {
            Insert::Added => distinct.fetch_add(1, Relaxed),
            Insert::Refused => refused.fetch_add(1, Relaxed),
            Insert::Present => continue,
        };
    }
}

/// Says of each key whether the set has it.
#[kernel]
pub fn look_up(keys: &[u64], slots: &[GlobalAtomic<u64>], found: Disjoint<bool>) {
    for (i, found) in found.stride() {
        *found = HashSet(slots).contains(keys[i]);
    }
}
