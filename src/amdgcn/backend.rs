//! The portable API in AMD's instructions.

use super::*;
use crate::Dim3;
use crate::atomic::{Block, Op, Ordering, Scope, Space, Word};
use crate::backend::Backend;
use crate::warp::LaneMask;

pub(crate) enum Amdgcn {}

impl Backend for Amdgcn {
    #[inline(always)]
    fn thread_index() -> Dim3 {
        workitem_id()
    }

    #[inline(always)]
    fn block_index() -> Dim3 {
        workgroup_id()
    }

    #[inline(always)]
    fn block_dim() -> Dim3 {
        workgroup_size()
    }

    #[inline(always)]
    fn grid_dim() -> Dim3 {
        workgroup_count()
    }

    #[inline(always)]
    fn lane() -> u32 {
        mbcnt(u64::MAX, 0)
    }

    #[inline(always)]
    fn launch_shared_bytes(start: *mut u8) -> usize {
        registers::lds_bytes_from(start) as usize
    }

    #[inline(always)]
    fn sync_block() {
        // `s_barrier` alone does not wait for earlier stores.
        atomic::fence::<Block>(Ordering::Release);
        // SAFETY: the launch's contract has every thread arrive.
        unsafe { s_barrier() };
        atomic::fence::<Block>(Ordering::Acquire);
    }

    #[inline(always)]
    fn shuffle_xor(value: u32, lanes: u32) -> u32 {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { ds_bpermute(LaneMask::all().bits(), (Self::lane() ^ lanes) * 4, value) }
    }

    #[inline(always)]
    fn ballot(predicate: bool) -> u64 {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { ballot(LaneMask::all().bits(), predicate) }
    }

    #[inline(always)]
    fn back_off(round: u32) {
        // The time is an immediate, so a longer sleep is more of them.
        for _ in 0..1 << round {
            s_sleep::<1>();
        }
    }

    #[inline(always)]
    fn fence<S: Scope>(order: Ordering) {
        atomic::fence::<S>(order);
    }

    #[inline(always)]
    unsafe fn load<W: Word, S: Scope, A: Space>(cell: *mut W, order: Ordering) -> W {
        // SAFETY: the caller's promise.
        unsafe { atomic::load::<W, S, A>(cell, order) }
    }

    #[inline(always)]
    unsafe fn store<W: Word, S: Scope, A: Space>(cell: *mut W, value: W, order: Ordering) {
        // SAFETY: the caller's promise.
        unsafe { atomic::store::<W, S, A>(cell, value, order) }
    }

    #[inline(always)]
    unsafe fn compare_exchange<W: Word, S: Scope, A: Space>(
        cell: *mut W,
        current: W,
        new: W,
        success: Ordering,
        failure: Ordering,
    ) -> W {
        // SAFETY: the caller's promise.
        unsafe { atomic::compare_exchange::<W, S, A>(cell, current, new, success, failure) }
    }

    #[inline(always)]
    unsafe fn rmw<W: Word, S: Scope, A: Space>(
        op: Op,
        cell: *mut W,
        value: W,
        order: Ordering,
    ) -> W {
        // SAFETY: the caller's promise.
        unsafe { atomic::rmw::<W, S, A>(op, cell, value, order) }
    }
}
