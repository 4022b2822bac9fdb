//! Counts the bytes of a buffer: the kernel that `cargo xtask demo` runs.

#![no_std]

use twinlane::prelude::*;

/// Adds to `bins[b]` how often the byte `b` occurs in `bytes`. Any launch shape will do.
///
/// Each block counts in its own shared memory, where atomics are fastest, and adds its totals to
/// global memory once.
#[kernel(max_threads = 256)]
pub fn histogram(bytes: &[u8], bins: &[GlobalAtomic<u32>; 256]) {
    let local = shared!([SharedAtomic<u32>; 256]).zeroed();
    let count = |byte: u8| {
        local[usize::from(byte)].fetch_add(1, Relaxed);
    };

    let (head, body, tail) = Wide::split(bytes);
    for i in grid::stride(body.len()) {
        body[i].load().into_iter().for_each(count);
    }
    grid::stride(head.len()).for_each(|i| count(head[i]));
    grid::stride(tail.len()).for_each(|i| count(tail[i]));

    block::sync();
    for i in block::stride(256) {
        let total = local[i].load(Relaxed);
        if total != 0 {
            bins[i].fetch_add(total, Relaxed);
        }
    }
}
