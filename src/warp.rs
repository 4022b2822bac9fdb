//! The threads that a chip runs together, called lanes. AMD calls a warp a wave.
//!
//! A warp is [`size`] threads of consecutive [rank](crate::thread::rank): 32 on some chips and 64
//! on others. Every lane of a full warp must reach each operation here.

use crate::Plain;

/// The fewest lanes that a warp has on any chip.
pub const MIN_SIZE: usize = 32;
/// The most lanes that a warp has on any chip.
pub const MAX_SIZE: usize = 64;

/// How many lanes a warp has. On a GPU it is a constant.
#[doc(alias = "warpSize")]
#[inline(always)]
pub fn size() -> u32 {
    crate::chip().warp_size()
}

/// This thread's place in its warp.
#[inline(always)]
#[track_caller]
pub fn lane() -> u32 {
    backend!(lane())
}

/// A set of lanes, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct LaneMask(u64);

impl LaneMask {
    /// Every lane of a full warp.
    #[inline(always)]
    pub fn all() -> Self {
        Self(u64::MAX >> (64 - size()))
    }

    /// The set as bits, with lane 0 lowest.
    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// How many lanes the set has.
    #[inline(always)]
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }
}

/// The lanes whose `predicate` is true.
#[inline(always)]
#[track_caller]
pub fn ballot(predicate: bool) -> LaneMask {
    LaneMask(backend!(ballot(predicate)))
}

/// Reads `value` from the lane whose number is this one's xor `lanes`, modulo the warp's size.
#[inline(always)]
#[track_caller]
pub fn shuffle_xor<T: Plain>(mut value: T, lanes: u32) -> T {
    let bytes = (&raw mut value).cast::<u8>();
    for start in (0..size_of::<T>()).step_by(4) {
        let (mut word, len) = (0_u32, (size_of::<T>() - start).min(4));
        // SAFETY: both copies stay inside `value` and `word`, and any bytes are a value of either.
        unsafe {
            bytes.add(start).copy_to_nonoverlapping((&raw mut word).cast(), len);
            word = backend!(shuffle_xor(word, lanes % size()));
            bytes.add(start).copy_from_nonoverlapping((&raw const word).cast(), len);
        }
    }
    value
}
