//! What the portable API needs from a vendor.

use crate::Dim3;
use crate::atomic::{Op, Scope, Space, Word};
use core::sync::atomic::Ordering;

/// Calls a [`Backend`] function of the current chip's vendor.
macro_rules! backend {
    ($($call:tt)*) => {
        match_chip! {
            nvptx => <$crate::nvptx::Nvptx as $crate::backend::Backend>::$($call)*,
            amdgcn => <$crate::amdgcn::Amdgcn as $crate::backend::Backend>::$($call)*,
        }
    };
}

/// One vendor's recipes. Orderings have been checked to suit their operation.
pub(crate) trait Backend {
    #[track_caller]
    fn thread_index() -> Dim3;
    #[track_caller]
    fn block_index() -> Dim3;
    #[track_caller]
    fn block_dim() -> Dim3;
    #[track_caller]
    fn grid_dim() -> Dim3;
    #[track_caller]
    fn lane() -> u32;

    /// The size of the launch-sized shared memory, which begins at `start`.
    #[track_caller]
    fn launch_shared_bytes(start: *mut u8) -> usize;

    /// A barrier that orders the block's memory.
    #[track_caller]
    fn sync_block();

    #[track_caller]
    fn shuffle_xor(value: u32, lanes: u32) -> u32;
    #[track_caller]
    fn ballot(predicate: bool) -> u64;

    /// Lets other threads run, for longer as `round` grows from zero.
    #[track_caller]
    fn back_off(round: u32);

    #[track_caller]
    fn fence<S: Scope>(order: Ordering);

    /// # Safety
    /// `cell` meets the contract of `Atomic::<_, S, A>::from_ptr`.
    #[track_caller]
    unsafe fn load<W: Word, S: Scope, A: Space>(cell: *mut W, order: Ordering) -> W;

    /// # Safety
    /// As for [`Self::load`].
    #[track_caller]
    unsafe fn store<W: Word, S: Scope, A: Space>(cell: *mut W, value: W, order: Ordering);

    /// Returns the value found, and never fails spuriously.
    ///
    /// # Safety
    /// As for [`Self::load`].
    #[track_caller]
    unsafe fn compare_exchange<W: Word, S: Scope, A: Space>(
        cell: *mut W,
        current: W,
        new: W,
        success: Ordering,
        failure: Ordering,
    ) -> W;

    /// Applies `op` and returns the old value.
    ///
    /// # Safety
    /// As for [`Self::load`].
    #[track_caller]
    unsafe fn rmw<W: Word, S: Scope, A: Space>(
        op: Op,
        cell: *mut W,
        value: W,
        order: Ordering,
    ) -> W;
}
