//! The portable API in NVIDIA's instructions.

use super::*;
use crate::Dim3;
use crate::atomic::{Op, Ordering, Scope, Space, Word};
use crate::backend::Backend;

pub(crate) enum Nvptx {}

impl Backend for Nvptx {
    #[inline(always)]
    fn thread_index() -> Dim3 {
        tid()
    }

    #[inline(always)]
    fn block_index() -> Dim3 {
        ctaid()
    }

    #[inline(always)]
    fn block_dim() -> Dim3 {
        ntid()
    }

    #[inline(always)]
    fn grid_dim() -> Dim3 {
        nctaid()
    }

    #[inline(always)]
    fn lane() -> u32 {
        laneid()
    }

    #[inline(always)]
    fn launch_shared_bytes(_: *mut u8) -> usize {
        dynamic_smem_size() as usize
    }

    #[inline(always)]
    fn sync_block() {
        // SAFETY: the launch's contract has every thread arrive.
        unsafe { bar_sync() }
    }

    #[inline(always)]
    fn shuffle_xor(value: u32, lanes: u32) -> u32 {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { warp::shfl_bfly(u32::MAX, value, lanes) }
    }

    #[inline(always)]
    fn ballot(predicate: bool) -> u64 {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { vote_ballot(u32::MAX, predicate) }.into()
    }

    #[inline(always)]
    fn back_off(round: u32) {
        nanosleep(32 << round);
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
