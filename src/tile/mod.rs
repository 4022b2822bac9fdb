//! A 16 × 16 × 16 matrix product on tensor cores, for both vendors: 16-bit operands, `f32` sums.
//!
//! A warp holds each matrix together, every lane a few elements. Which ones differs by chip, so
//! code here never assumes it: closures are told each element's row and column. The warp must be
//! full, and every lane must make each load, product, row reduction and conversion.
//!
//! It needs a chip with [`Capability::Tile`](crate::Capability::Tile), or for `bf16`
//! [`TileBf16`](crate::Capability::TileBf16). Chips round the sums in their own ways.
//!
//! ```
//! use half::f16;
//! use twinlane::tile::{Accumulator, Left, Right};
//!
//! # let gpu = twinlane::sim::Gpu::new("gfx1100").unwrap();
//! # unsafe { gpu.launch(1, 32, || {
//! let twice = Left::from_fn(|row, column| f16::from(2 * u8::from(row == column)));
//! let table = Right::from_fn(|row, column| f16::from((row * column) as u8));
//! let product = Accumulator::splat(1.0).multiply_add(twice, table);
//! product.for_each(|row, column, value| assert_eq!(value, (2 * row * column + 1) as f32));
//! # }) }.unwrap();
//! ```

mod accumulator;
mod operand;

pub use accumulator::{Accumulator, Rows};
pub use operand::{Left, Right};

use half::{bf16, f16};

/// The rows, and the columns, of every matrix here.
pub const SIZE: usize = 16;

/// What an operand holds: `f16` or `bf16`.
pub trait Element: crate::WideElement<Array = [Self; 8]> + Into<f32> + sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        const IS_BF16: bool;
        /// Rounds to nearest even.
        fn rounded(value: f32) -> u16;
    }
}

impl Element for f16 {}
impl Element for bf16 {}

impl sealed::Sealed for f16 {
    const IS_BF16: bool = false;

    #[inline(always)]
    fn rounded(value: f32) -> u16 {
        #[cfg(gpu)]
        unsafe extern "C" {
            safe fn __twinlane_round_to_f16(value: f32) -> u16;
        }
        instruction!(gpu: __twinlane_round_to_f16(value), model: Self::from_f32(value).to_bits())
    }
}

impl sealed::Sealed for bf16 {
    const IS_BF16: bool = true;

    #[inline(always)]
    fn rounded(value: f32) -> u16 {
        #[cfg(gpu)]
        unsafe extern "C" {
            safe fn __twinlane_round_to_bf16(value: f32) -> u16;
        }
        instruction!(gpu: __twinlane_round_to_bf16(value), model: Self::from_f32(value).to_bits())
    }
}

/// The same bytes as another plain type of the same size, such as a fragment's registers.
#[inline(always)]
pub(crate) fn recast<From: crate::Plain, To: crate::Plain>(from: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: the sizes are equal, and both are plain.
    unsafe { core::mem::transmute_copy(&from) }
}

#[inline(always)]
#[track_caller]
fn require_tile<E: Element>() {
    require!(!E::IS_BF16, Tile, "`f16` matrix tile");
    require!(E::IS_BF16, TileBf16, "`bf16` matrix tile");
}
