//! A queue in which work makes more work: here, a walk that finds the depth of each node of a tree.
//!
//! Two rules keep it from hanging. A block waits only for work that a running block will make, so
//! the grid need not be resident. And one thread of the block waits, after the others have
//! finished their pushes, so on AMD no lane waits for its own wave.

use twinlane::prelude::*;

/// A queue that is used once, with a slot for each item that will ever be pushed. All of it starts
/// as zeros.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    /// How many pops have begun, and how many pushes.
    pub counts: &'a [GlobalAtomic<u32>; 2],
    /// Each item plus one, so that zero means "not yet".
    pub slots: &'a [GlobalAtomic<u32>],
}

impl Queue<'_> {
    /// Adds `item`. Whoever pops it sees what this thread wrote before.
    pub fn push(self, item: u32) {
        let at = self.counts[1].fetch_add(1, Relaxed);
        self.slots[at as usize].store(item + 1, Release);
    }

    /// Gives the whole block the next item, or `None` once every slot is taken. It is a barrier.
    pub fn pop_for_block(self) -> Option<u32> {
        let next = shared!(SharedAtomic<u32>).zeroed();
        if thread::rank() == 0
            && let Some(slot) = self.slots.get(self.counts[0].fetch_add(1, Relaxed) as usize)
        {
            next.store(slot.wait_until(Acquire, |item| item != 0), Relaxed);
        }
        block::sync();
        next.load(Relaxed).checked_sub(1)
    }
}

/// Sets each node's depth below node 0. Node `n`'s children are `children[starts[n]..starts[n + 1]]`,
/// and there is a slot for each node.
#[kernel]
pub fn depths(
    starts: &[u32],
    children: &[u32],
    depths: &[GlobalAtomic<u32>],
    counts: &[GlobalAtomic<u32>; 2],
    slots: &[GlobalAtomic<u32>],
    begun: &GlobalAtomic<bool>,
) {
    let queue = Queue { counts, slots };
    // Block 0 may start last, so the first block to arrive pushes the root.
    if thread::rank() == 0 && !slots.is_empty() && !begun.swap(true, Relaxed) {
        queue.push(0);
    }
    while let Some(node) = queue.pop_for_block() {
        let node = node as usize;
        let children = &children[starts[node] as usize..starts[node + 1] as usize];
        let depth = depths[node].load(Relaxed);
        for i in block::stride(children.len()) {
            depths[children[i] as usize].store(depth + 1, Relaxed);
            queue.push(children[i]);
        }
    }
}
