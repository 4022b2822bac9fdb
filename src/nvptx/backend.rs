//! The portable API in NVIDIA's instructions.

use super::*;
use crate::atomic::{Op, Ordering, Scope, Space, Word};
use crate::backend::{Backend, Shuffle};
use crate::warp::Operator;
use crate::{Dim3, Plain};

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
    fn sync_count(predicate: bool) -> u32 {
        // SAFETY: the launch's contract has every thread arrive.
        unsafe { bar_red_popc(predicate) }
    }

    #[inline(always)]
    fn sync_all(predicate: bool) -> bool {
        // SAFETY: the launch's contract has every thread arrive.
        unsafe { bar_red_and(predicate) }
    }

    #[inline(always)]
    fn sync_any(predicate: bool) -> bool {
        // SAFETY: the launch's contract has every thread arrive.
        unsafe { bar_red_or(predicate) }
    }

    #[inline(always)]
    fn sync_warp(lanes: u64) {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { bar_warp_sync(lanes as u32) }
    }

    #[inline(always)]
    fn shuffle(how: Shuffle, lanes: u64, word: u32, operand: u32, width: u32) -> (u32, bool) {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { shuffle::shfl(how, lanes as u32, word, operand, Width::of(width)) }
    }

    #[inline(always)]
    fn ballot(lanes: u64, predicate: bool) -> u64 {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { vote_ballot(lanes as u32, predicate) }.into()
    }

    #[inline(always)]
    fn any(lanes: u64, predicate: bool) -> bool {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { vote_any(lanes as u32, predicate) }
    }

    #[inline(always)]
    fn all(lanes: u64, predicate: bool) -> bool {
        // SAFETY: the launch's contract has every lane arrive.
        unsafe { vote_all(lanes as u32, predicate) }
    }

    #[inline(always)]
    fn match_any<T: Plain>(lanes: u64, value: T) -> u64 {
        collectives::match_any(lanes as u32, value).into()
    }

    #[inline(always)]
    fn reduce_word(op: Op, lanes: u64, word: u32) -> Option<u32> {
        collectives::reduce_word(op, lanes as u32, word)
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
