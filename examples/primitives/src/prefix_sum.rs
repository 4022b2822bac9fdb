//! A prefix sum in one pass, by decoupled look-back (Merrill and Garland, 2016).
//!
//! Each block scans one tile, and publishes the tile's total at once. It then adds up the totals
//! before it, back to the nearest tile whose whole prefix is already known. Tiles are numbered in
//! the order that blocks start, so a block waits only for blocks that are running.

use crate::THREADS;
use twinlane::prelude::*;

const ITEMS: usize = 8;
/// The values that one block scans.
pub const TILE: usize = THREADS * ITEMS;

/// A tile's status is one of these flags above a 32-bit sum, or zero for "nothing yet". Flag and
/// sum share a word, so relaxed ordering is enough.
const OWN_TOTAL: u64 = 1 << 32;
const WHOLE_PREFIX: u64 = 2 << 32;

/// The sum of all tiles before `tile`. One warp calls it, and each lane looks at one tile.
fn look_back(status: &[GlobalAtomic<u64>], tile: usize) -> u32 {
    let (mut sum, mut nearest) = (0_u32, tile);
    loop {
        let seen = match nearest.checked_sub(1 + warp::lane() as usize) {
            Some(earlier) => status[earlier].wait_until(Relaxed, |status| status != 0),
            None => WHOLE_PREFIX,
        };
        let complete = warp::ballot(seen >= WHOLE_PREFIX);
        sum =
            sum.wrapping_add(warp::sum(if complete.below().is_empty() { seen as u32 } else { 0 }));
        if !complete.is_empty() {
            return sum;
        }
        nearest -= warp::size() as usize;
    }
}

/// Writes to `sums[i]` the wrapping sum of `values[..i]`.
///
/// Launch a block for each [`TILE`] values. `status` has a cell for each block; it and
/// `next_tile` start as zeros.
#[kernel(block_dim = THREADS)]
pub fn prefix_sum(
    values: &[u32],
    sums: Scatter<u32>,
    status: &[GlobalAtomic<u64>],
    next_tile: &GlobalAtomic<u32>,
) {
    let [tile, before] = shared!([SharedCell<u32>; 2]).uninit();
    if thread::rank() == 0 {
        tile.set(next_tile.fetch_add(1, Relaxed));
    }
    block::sync();
    let tile = tile.get() as usize;

    let first = tile * TILE + thread::rank() as usize * ITEMS;
    let mut items: [u32; ITEMS] =
        core::array::from_fn(|i| values.get(first + i).copied().unwrap_or(0));
    let total = block::exclusive_scan_items(&mut items, 0, u32::wrapping_add);

    if warp::rank() == 0 {
        if warp::lane() == 0 {
            status[tile].store(OWN_TOTAL | u64::from(total), Relaxed);
        }
        let sum = look_back(status, tile);
        if warp::lane() == 0 {
            status[tile].store(WHOLE_PREFIX | u64::from(sum.wrapping_add(total)), Relaxed);
            before.set(sum);
        }
    }
    block::sync();

    let before = before.get();
    for (i, item) in items.iter().enumerate() {
        if first + i < sums.len() {
            sums.write(first + i, before.wrapping_add(*item));
        }
    }
}
