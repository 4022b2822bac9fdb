//! The portable API in AMD's instructions.

use super::*;
use crate::atomic::{Block, Op, Ordering, Scope, Space, Word};
use crate::backend::{Backend, Shuffle};
use crate::warp::Operator;
use crate::{Dim3, Plain};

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
    fn sync_count(predicate: bool) -> u32 {
        crate::block::count_through_shared(predicate)
    }

    #[inline(always)]
    fn sync_all(predicate: bool) -> bool {
        Self::sync_count(!predicate) == 0
    }

    #[inline(always)]
    fn sync_any(predicate: bool) -> bool {
        Self::sync_count(predicate) != 0
    }

    #[inline(always)]
    fn sync_warp(lanes: u64) {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { wave_barrier(lanes) }
    }

    #[inline(always)]
    fn shuffle(how: Shuffle, lanes: u64, word: u32, operand: u32, width: u32) -> (u32, bool) {
        collectives::shuffle(how, lanes, word, operand, width)
    }

    #[inline(always)]
    fn ballot(lanes: u64, predicate: bool) -> u64 {
        // Another group's lanes may be active beside these.
        // SAFETY: the launch's contract has every lane arrive.
        lanes & unsafe { ballot(lanes, predicate) }
    }

    #[inline(always)]
    fn any(lanes: u64, predicate: bool) -> bool {
        Self::ballot(lanes, predicate) != 0
    }

    #[inline(always)]
    fn all(lanes: u64, predicate: bool) -> bool {
        Self::ballot(lanes, !predicate) == 0
    }

    #[inline(always)]
    fn match_any<T: Plain>(lanes: u64, value: T) -> u64 {
        collectives::match_any(lanes, value)
    }

    #[inline(always)]
    fn reduce_word(_: Op, _: u64, _: u32) -> Option<u32> {
        None
    }

    #[inline(always)]
    fn reduce<T: Copy>(value: T, width: u32, operator: impl Operator<T>) -> T {
        collectives::reduce(value, width, operator)
    }

    #[inline(always)]
    fn inclusive_scan<T: Copy>(value: T, width: u32, operator: impl Operator<T>) -> T {
        collectives::inclusive_scan(value, width, operator)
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
