//! Instructions across the lanes of a warp.

#[cfg(gpu)]
use super::llvm;
#[cfg(not(gpu))]
use super::model;

/// Reads `value` from the lane whose number is this one's xor `lanes`.
///
/// Instruction: `shfl.sync.bfly.b32`.
///
/// # Safety
/// Every lane in `mask`, this one and its source among them, makes this call with the same `mask`.
#[inline(always)]
#[track_caller]
pub(super) unsafe fn shfl_bfly(mask: u32, value: u32, lanes: u32) -> u32 {
    // SAFETY: the caller's promise.
    instruction!(gpu: unsafe { llvm::shfl_bfly(mask, value, lanes, 31) }, model: model::shfl_bfly(mask, value, lanes))
}

/// The lanes of `mask` whose `predicate` is true.
///
/// Instruction: `vote.sync.ballot.b32`.
///
/// # Safety
/// Every lane in `mask`, this one among them, makes this call with the same `mask`.
#[inline(always)]
#[track_caller]
pub unsafe fn vote_ballot(mask: u32, predicate: bool) -> u32 {
    // SAFETY: the caller's promise.
    instruction!(gpu: unsafe { llvm::vote_ballot(mask, predicate) }, model: model::vote_ballot(mask, predicate))
}
