//! NVIDIA's recipes for atomics.
//!
//! PTX has `ld` and `st` at every width; `atom.cas` and `atom.exch` from 32 bits; 32- and 64-bit
//! add, and, or, xor, min and max; 32-bit inc and dec; and float adds. The rest are loops.
//!
//! They are inline PTX because LLVM drops the scope and ordering of `core`'s read-modify-writes.
//! Orderings follow libcu++: `SeqCst` is `fence.sc`, then the acquire form, or for a store the
//! relaxed form. No recipe emits `red`, which does not pair with a later acquire fence; ptxas
//! chooses it where it may.
//!
//! PTX forbids atomics on local memory. Only its own thread can reach such a cell, so a `Generic`
//! atomic tests its address and uses plain accesses there.

#[cfg_attr(gpu, path = "gpu.rs")]
#[cfg_attr(not(gpu), path = "model.rs")]
mod ptx;
mod subword;

use crate::atomic::Ordering::{self, *};
use crate::atomic::{Device, Op, Place, Scope, Space, Word};

/// An instruction's `.sem` qualifier.
#[derive(Clone, Copy)]
enum Sem {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
}

/// The operand of a memory instruction.
#[derive(Clone, Copy)]
struct Address<W> {
    word: *mut W,
    /// The offset and size of the cell, if it is only part of the word. The model touches no more.
    #[cfg(not(gpu))]
    part: Option<(usize, usize)>,
}

impl<W> From<*mut W> for Address<W> {
    #[inline(always)]
    fn from(word: *mut W) -> Self {
        Self {
            word,
            #[cfg(not(gpu))]
            part: None,
        }
    }
}

#[inline(always)]
#[track_caller]
fn is_local<W, A: Space>(cell: *mut W) -> bool {
    matches!(A::PLACE, Place::Generic) && ptx::isspacep_local(cell.cast())
}

/// Emits the fence that `order` begins with, if any, and returns the qualifier for the access.
#[inline(always)]
#[track_caller]
fn lead<S: Scope>(order: Ordering) -> Sem {
    match order {
        Relaxed => Sem::Relaxed,
        Acquire => Sem::Acquire,
        Release => Sem::Release,
        AcqRel => Sem::AcqRel,
        _ => {
            ptx::fence_sc::<S>();
            Sem::Acquire
        }
    }
}

#[inline(always)]
#[track_caller]
pub fn fence<S: Scope>(order: Ordering) {
    if order == SeqCst { ptx::fence_sc::<S>() } else { ptx::fence_acq_rel::<S>() }
}

/// # Safety
/// `cell` meets the contract of `Atomic::<_, S, A>::from_ptr`.
#[inline(always)]
#[track_caller]
pub unsafe fn load<W: Word, S: Scope, A: Space>(cell: *mut W, order: Ordering) -> W {
    // SAFETY: the caller's promise, and no other thread can reach a local cell.
    unsafe {
        if is_local::<W, A>(cell) {
            cell.read()
        } else {
            ptx::ld::<W, S, A>(cell.into(), lead::<S>(order))
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
#[track_caller]
pub unsafe fn store<W: Word, S: Scope, A: Space>(cell: *mut W, value: W, order: Ordering) {
    // SAFETY: as in `load`.
    unsafe {
        if is_local::<W, A>(cell) {
            return cell.write(value);
        }
        let sem = if let Sem::Release = lead::<S>(order) { Sem::Release } else { Sem::Relaxed };
        ptx::st::<W, S, A>(cell, value, sem);
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
#[track_caller]
pub unsafe fn compare_exchange<W: Word, S: Scope, A: Space>(
    cell: *mut W,
    current: W,
    new: W,
    success: Ordering,
    failure: Ordering,
) -> W {
    // One qualifier serves both outcomes.
    let order = match (success, failure) {
        (SeqCst, _) | (_, SeqCst) => SeqCst,
        (Relaxed, Acquire) => Acquire,
        (Release, Acquire) => AcqRel,
        _ => success,
    };
    // SAFETY: as in `load`.
    unsafe {
        if is_local::<W, A>(cell) {
            let old = cell.read();
            cell.write(if old == current { new } else { old });
            old
        } else if const { W::BITS >= 32 } {
            ptx::atom_cas::<W, S, A>(cell.into(), current, new, lead::<S>(order))
        } else if const { S::REACH.too_narrow_for_word(A::PLACE) } {
            subword::compare_exchange::<W, Device, A>(cell, current, new, lead::<Device>(order))
        } else {
            subword::compare_exchange::<W, S, A>(cell, current, new, lead::<S>(order))
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
#[track_caller]
pub unsafe fn rmw<W: Word, S: Scope, A: Space>(
    op: Op,
    cell: *mut W,
    value: W,
    order: Ordering,
) -> W {
    // SAFETY: as in `load`.
    unsafe {
        if is_local::<W, A>(cell) {
            let old = cell.read();
            cell.write(op.apply(old, value));
            old
        } else if const { W::BITS >= 32 } {
            word_rmw::<W, S, A>(op, cell, value, lead::<S>(order))
        } else if const { S::REACH.too_narrow_for_word(A::PLACE) } {
            subword::rmw::<W, Device, A>(op, cell, value, lead::<Device>(order))
        } else {
            subword::rmw::<W, S, A>(op, cell, value, lead::<S>(order))
        }
    }
}

/// Whether this chip has `atom` for `op` on `bits` bits.
#[inline(always)]
fn has_atom(op: Op, bits: u32) -> bool {
    match op {
        Op::Sub | Op::Nand => false,
        Op::Inc | Op::Dec => bits == 32,
        #[cfg(feature = "half")]
        Op::AddF16 => true,
        #[cfg(feature = "half")]
        Op::AddBf16 | Op::AddBf16x2 => match_chip! { atomic_add_bf16 => true, _ => false },
        _ => bits >= 32,
    }
}

/// Whether `atom` exists for `op`, and keeps its ordering.
///
/// Shared memory has only the 32-bit integer operations and the exchanges. ptxas 13.0 turns the
/// others into loops, and leaves out their fences. A loop of `atom.cas` keeps them.
#[inline(always)]
fn use_atom<A: Space>(op: Op, bits: u32, sem: Sem) -> bool {
    let in_shared_hardware = op == Op::Swap || (bits == 32 && !op.adds_floats());
    has_atom(op, bits)
        && (A::PLACE != Place::Shared || in_shared_hardware || matches!(sem, Sem::Relaxed))
}

/// # Safety
/// As for [`load`], and `cell` is not local.
#[inline(always)]
#[track_caller]
unsafe fn word_rmw<W: Word, S: Scope, A: Space>(op: Op, cell: *mut W, value: W, sem: Sem) -> W {
    let (op, value) = if op == Op::Sub { (Op::Add, W::ZERO.minus(value)) } else { (op, value) };
    // SAFETY: the caller's promise.
    unsafe {
        if const { W::BITS == 128 } || use_atom::<A>(op, W::BITS, sem) {
            ptx::atom::<W, S, A>(op, cell.into(), value, sem)
        } else {
            cas_loop::<W, S, A>(
                cell.into(),
                sem,
                #[inline(always)]
                |old| op.apply(old, value),
            )
        }
    }
}

/// Replaces the word with `new(old)` and returns `old`. It compares bits, so a NaN ends the loop.
///
/// # Safety
/// As for [`word_rmw`].
#[inline(always)]
#[track_caller]
unsafe fn cas_loop<W: Word, S: Scope, A: Space>(
    address: Address<W>,
    sem: Sem,
    new: impl Fn(W) -> W,
) -> W {
    // SAFETY: the caller's promise.
    unsafe {
        let mut old = ptx::ld::<W, S, A>(address, Sem::Relaxed);
        loop {
            let found = ptx::atom_cas::<W, S, A>(address, old, new(old), sem);
            if found == old {
                return found;
            }
            old = found;
        }
    }
}
