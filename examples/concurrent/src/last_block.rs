//! A sum in one launch: each block leaves its part, and the last to finish adds the parts up.
//!
//! Unlike one atomic add per block, the order of the float additions is fixed, so every run of one
//! launch shape gives the same bits. No block waits for another.

use twinlane::prelude::*;

const THREADS: usize = 256;

/// The sum of each thread's `value`, by halving. It is a barrier.
fn block_sum(value: f32) -> f32 {
    let sums = shared!([SharedAtomic<f32>; THREADS]).zeroed();
    let me = thread::rank() as usize;
    sums[me].store(value, Relaxed);
    let mut half = THREADS / 2;
    while half > 0 {
        block::sync();
        for i in block::stride(half) {
            sums[i].store(sums[i].load(Relaxed) + sums[i + half].load(Relaxed), Relaxed);
        }
        half /= 2;
    }
    block::sync();
    sums[0].load(Relaxed)
}

/// Sets `total` to the sum of `values`. `parts` has a cell for each block. `finished` is zero
/// before the launch, and is zero again after it.
#[kernel(max_threads = THREADS)]
pub fn sum(
    values: &[f32],
    parts: &[GlobalAtomic<f32>],
    finished: &GlobalAtomic<u32>,
    total: &GlobalAtomic<f32>,
) {
    let part = block_sum(grid::stride(values.len()).map(|i| values[i]).sum());

    let is_last = shared!(SharedAtomic<bool>).zeroed();
    if thread::rank() == 0 {
        parts[block::rank()].store(part, Relaxed);
        // Release publishes this part, and Acquire lets the last block see all the others.
        let last = grid::blocks() as u32 - 1;
        is_last.store(finished.fetch_inc(last, AcqRel) == last, Relaxed);
    }
    block::sync();

    if is_last.load(Relaxed) {
        let sum = block_sum(block::stride(grid::blocks()).map(|i| parts[i].load(Relaxed)).sum());
        if thread::rank() == 0 {
            total.store(sum, Relaxed);
        }
    }
}
