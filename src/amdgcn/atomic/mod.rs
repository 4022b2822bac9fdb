//! AMD's recipes for atomics.
//!
//! The instructions here are LLVM's `load atomic`, `store atomic`, `cmpxchg`, `atomicrmw` and
//! `fence`. LLVM knows each generation's waits and cache controls, and which operations need a
//! compare-exchange loop, so the recipes only choose the scope.
//!
//! LLVM does 8- and 16-bit operations on the word around the cell, at the scope that it is given.

#[cfg_attr(gpu, path = "gpu.rs")]
#[cfg_attr(not(gpu), path = "model.rs")]
mod ir;

pub use ir::{fence, load, store};

use crate::atomic::{Device, Op, Ordering, Scope, Space, Word};

/// # Safety
/// `cell` meets the contract of `Atomic::<_, S, A>::from_ptr`.
#[inline(always)]
#[track_caller]
pub unsafe fn compare_exchange<W: Word, S: Scope, A: Space>(
    cell: *mut W,
    current: W,
    new: W,
    success: Ordering,
    failure: Ordering,
) -> W {
    // SAFETY: the caller's promise.
    unsafe {
        if const { W::BITS < 32 && S::REACH.too_narrow_for_word(A::PLACE) } {
            ir::cmpxchg::<W, Device, A>(cell, current, new, success, failure)
        } else {
            ir::cmpxchg::<W, S, A>(cell, current, new, success, failure)
        }
    }
}

/// # Safety
/// As for [`compare_exchange`].
#[inline(always)]
#[track_caller]
pub unsafe fn rmw<W: Word, S: Scope, A: Space>(
    op: Op,
    cell: *mut W,
    value: W,
    order: Ordering,
) -> W {
    // SAFETY: the caller's promise.
    unsafe {
        if const { W::BITS < 32 && S::REACH.too_narrow_for_word(A::PLACE) } {
            ir::atomicrmw::<W, Device, A>(op, cell, value, order)
        } else {
            ir::atomicrmw::<W, S, A>(op, cell, value, order)
        }
    }
}
