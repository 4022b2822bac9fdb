//! Barriers and sleep.

#[cfg(gpu)]
use super::llvm;
#[cfg(not(gpu))]
use super::model;

/// Waits for every thread of the block, and orders their memory accesses.
///
/// Instruction: `bar.sync 0`.
///
/// # Safety
/// Every thread of the block makes this same call.
#[inline(always)]
#[track_caller]
pub unsafe fn bar_sync() {
    // SAFETY: the caller's promise.
    instruction!(gpu: unsafe { llvm::bar_sync(0) }, model: model::barrier())
}

/// Suspends the thread for between zero and twice `nanoseconds`, and at most a millisecond.
///
/// Instruction: `nanosleep.u32`.
#[inline(always)]
#[track_caller]
pub fn nanosleep(nanoseconds: u32) {
    instruction!(gpu: llvm::nanosleep(nanoseconds), model: model::sleep(nanoseconds))
}
