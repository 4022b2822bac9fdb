//! Models of the atomic instructions, after the PTX ISA. `gpu.rs` has the real ones.
//!
//! Memory is sequentially consistent here, so ordering and scope change nothing.

use super::{Address, Sem};
use crate::atomic::{Op, Place, Scope, Space, Word};
use crate::nvptx::model::execute;
use crate::sim::memory::{self, Region};
use crate::sim::{ErrorKind, fault};

#[track_caller]
#[expect(clippy::extra_unused_type_parameters, reason = "the instruction has a scope")]
pub fn fence_sc<S: Scope>() {
    execute();
    memory::fence();
}

#[track_caller]
pub fn fence_acq_rel<S: Scope>() {
    fence_sc::<S>();
}

#[track_caller]
pub fn isspacep_local(address: *const u8) -> bool {
    execute();
    memory::region(address.addr()) == Region::Local
}

pub fn word_around<W>(cell: *mut W) -> *mut u32 {
    cell.map_addr(|address| address & !3).cast()
}

/// Runs one instruction, which replaces the word with `new(old)` if that is something.
///
/// # Safety
/// The cell that `address` names is aligned and valid.
#[track_caller]
unsafe fn access<W: Word, A: Space>(address: Address<W>, new: impl Fn(W) -> Option<W>) -> W {
    execute();
    if A::PLACE == Place::Generic && memory::region(address.word.addr()) == Region::Local {
        fault(ErrorKind::Misuse, "PTX has no atomic access to local memory");
    }
    // SAFETY: the caller's promise.
    unsafe {
        match address.part {
            None => memory::update(address.word, new),
            Some((offset, 1)) => access_part::<W, u8>(address.word, offset, new),
            Some((offset, _)) => access_part::<W, u16>(address.word, offset, new),
        }
    }
}

/// Runs an instruction on a word of which only the `Part` at `offset` may be touched.
///
/// The other bytes are made up. They change now and then, as if other threads used them, and a
/// recipe must hand them back as it found them.
///
/// # Safety
/// That part is aligned and valid.
unsafe fn access_part<W: Word, Part: Word>(
    word: *mut W,
    offset: usize,
    new: impl Fn(W) -> Option<W>,
) -> W {
    let shift = offset * 8;
    let mask = (!Part::ZERO).cast::<u32>() << shift;
    let neighbours = memory::noise() & !mask;
    let whole = |part: Part| (neighbours | part.cast::<u32>() << shift).cast::<W>();
    let new_part = |part| {
        let word: u32 = new(whole(part))?.cast();
        assert_eq!(word & !mask, neighbours, "a sub-word recipe changed the cell's neighbours");
        Some((word >> shift).cast())
    };
    // SAFETY: the caller's promise.
    whole(unsafe { memory::update(word.wrapping_byte_add(offset).cast::<Part>(), new_part) })
}

/// # Safety
/// As for [`access`].
#[track_caller]
#[expect(clippy::extra_unused_type_parameters, reason = "the instruction has a scope")]
pub unsafe fn ld<W: Word, S: Scope, A: Space>(address: Address<W>, _: Sem) -> W {
    // SAFETY: the caller's promise.
    unsafe { access::<W, A>(address, |_| None) }
}

/// # Safety
/// As for [`access`].
#[track_caller]
#[expect(clippy::extra_unused_type_parameters, reason = "the instruction has a scope")]
pub unsafe fn st<W: Word, S: Scope, A: Space>(cell: *mut W, value: W, _: Sem) {
    // SAFETY: the caller's promise.
    unsafe { access::<W, A>(cell.into(), |_| Some(value)) };
}

/// # Safety
/// As for [`access`].
#[track_caller]
#[expect(clippy::extra_unused_type_parameters, reason = "the instruction has a scope")]
pub unsafe fn atom_cas<W: Word, S: Scope, A: Space>(
    address: Address<W>,
    current: W,
    new: W,
    _: Sem,
) -> W {
    // SAFETY: the caller's promise.
    unsafe { access::<W, A>(address, |old| (old == current).then_some(new)) }
}

/// # Safety
/// As for [`access`].
#[track_caller]
#[expect(clippy::extra_unused_type_parameters, reason = "the instruction has a scope")]
pub unsafe fn atom<W: Word, S: Scope, A: Space>(
    op: Op,
    address: Address<W>,
    value: W,
    _: Sem,
) -> W {
    assert!(super::has_atom(op, W::BITS), "PTX has no {}-bit atom for {op:?}", W::BITS);
    let flushes = op == Op::AddF32 && memory::region(address.word.addr()) == Region::Global;
    let new = |old| {
        Some(if flushes { memory::add_f32_flushing(old, value) } else { op.apply(old, value) })
    };
    // SAFETY: the caller's promise.
    unsafe { access::<W, A>(address, new) }
}
