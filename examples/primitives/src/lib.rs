//! Device-wide primitives from warp and block collectives. Each is one source for both vendors.

#![no_std]

pub mod prefix_sum;
pub mod radix_sort;
pub mod sum;

/// The block size of every kernel here.
pub const THREADS: usize = 256;
