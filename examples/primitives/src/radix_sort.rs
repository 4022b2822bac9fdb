//! A stable radix sort of `u32` keys, eight bits a pass.
//!
//! A pass is three launches: [`count_digits`], a [prefix sum](crate::prefix_sum) of the counts, and
//! [`place_keys`]. The first and last have a block for each [`TILE`] keys.

use crate::THREADS;
use twinlane::prelude::*;

/// The values of a digit. Thread `d` of a block looks after digit `d`.
pub const DIGITS: usize = THREADS;
const ITEMS: usize = 8;
/// The keys that one block handles.
pub const TILE: usize = THREADS * ITEMS;

fn digit(key: u32, shift: u32) -> usize {
    (key >> shift) as usize % DIGITS
}

/// Where the count or offset of this block's keys with this thread's digit lies: by digit, then
/// by block, which is the order of the sorted keys.
fn own_entry() -> usize {
    thread::rank() as usize * grid::blocks() + block::rank()
}

/// Counts each block's keys by the digit at bit `shift`. `counts` has [`DIGITS`] cells per block.
#[kernel(block_dim = THREADS)]
pub fn count_digits(keys: &[u32], shift: u32, counts: Scatter<u32>) {
    let local = shared!([SharedAtomic<u32>; DIGITS]).zeroed();
    for i in block::stride(TILE) {
        if let Some(&key) = keys.get(block::rank() * TILE + i) {
            local[digit(key, shift)].fetch_add(1, Relaxed);
        }
    }
    block::sync();
    counts.write(own_entry(), local[thread::rank() as usize].load(Relaxed));
}

/// Moves each key to its place for this digit. `offsets` is the prefix sum of the counts.
#[kernel(block_dim = THREADS)]
pub fn place_keys(keys: &[u32], shift: u32, offsets: &[u32], sorted: Scatter<u32>) {
    let warps = shared!([[SharedCell<u32>; DIGITS]; THREADS / warp::MIN_SIZE]).zeroed();
    let (size, seen) = (warp::size() as usize, &warps[warp::rank() as usize]);

    // Each warp takes consecutive keys, and ranks each among its earlier ones with that digit.
    let first = block::rank() * TILE + warp::rank() as usize * size * ITEMS + warp::lane() as usize;
    let (mut mine, mut ranks) = ([0; ITEMS], [0; ITEMS]);
    for i in 0..ITEMS {
        // Padding has the last digit and comes last, so it displaces no real key.
        mine[i] = keys.get(first + i * size).copied().unwrap_or(u32::MAX);
        let digit = digit(mine[i], shift);
        let (equals, earlier) = (warp::match_any(digit as u32), seen[digit].get());
        ranks[i] = earlier + equals.count_below();
        warp::sync();
        if equals.count_below() == 0 {
            seen[digit].set(earlier + equals.count());
        }
        warp::sync();
    }
    block::sync();

    // Each warp's count of a digit becomes the place of its first such key.
    let mut place = offsets[own_entry()];
    for counts in &warps[..THREADS / size] {
        let cell = &counts[thread::rank() as usize];
        let count = cell.get();
        cell.set(place);
        place += count;
    }
    block::sync();

    for i in 0..ITEMS {
        if first + i * size < keys.len() {
            sorted.write((seen[digit(mine[i], shift)].get() + ranks[i]) as usize, mine[i]);
        }
    }
}
