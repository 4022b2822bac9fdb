//! Models of LLVM's atomic instructions on AMD. `gpu.rs` has the real ones.
//!
//! Memory is sequentially consistent here, so ordering changes nothing.

#![expect(
    clippy::extra_unused_type_parameters,
    reason = "the instructions have a scope and a space"
)]

use crate::Capability;
use crate::amdgcn::model::execute;
use crate::atomic::{Op, Ordering, Place, Reach, Scope, Space, Word};
use crate::sim::memory;

#[track_caller]
pub fn fence<S: Scope>(_: Ordering) {
    execute();
    memory::fence();
}

/// # Safety
/// `cell` is aligned and valid.
#[track_caller]
pub unsafe fn load<W: Word, S: Scope, A: Space>(cell: *mut W, _: Ordering) -> W {
    execute();
    // SAFETY: the caller's promise.
    unsafe { memory::update(cell, |_| None) }
}

/// # Safety
/// As for [`load`].
#[track_caller]
pub unsafe fn store<W: Word, S: Scope, A: Space>(cell: *mut W, value: W, _: Ordering) {
    execute();
    // SAFETY: the caller's promise.
    unsafe { memory::update(cell, |_| Some(value)) };
}

/// # Safety
/// As for [`load`].
#[track_caller]
pub unsafe fn cmpxchg<W: Word, S: Scope, A: Space>(
    cell: *mut W,
    current: W,
    new: W,
    _: Ordering,
    _: Ordering,
) -> W {
    execute();
    // SAFETY: the caller's promise.
    unsafe { memory::update(cell, |old| (old == current).then_some(new)) }
}

/// # Safety
/// As for [`load`].
#[track_caller]
pub unsafe fn atomicrmw<W: Word, S: Scope, A: Space>(
    op: Op,
    cell: *mut W,
    value: W,
    _: Ordering,
) -> W {
    execute();
    // Only with the promise of ordinary device memory does LLVM pick the add that flushes.
    let promised = A::PLACE == Place::Global && S::REACH != Reach::System;
    let flushes = op == Op::AddF32 && promised && crate::chip().has(Capability::AtomicAddFlushes);
    let new = |old| {
        Some(if flushes { memory::add_f32_flushing(old, value) } else { op.apply(old, value) })
    };
    // SAFETY: the caller's promise.
    unsafe { memory::update(cell, new) }
}
