//! A kernel's entry point and its bound on the block size.

use crate::Dim3;

/// What a kernel promises about the size of its blocks.
#[derive(Clone, Copy)]
pub enum BlockBound {
    Any,
    AtMost(u32),
    Exactly(Dim3),
}

impl BlockBound {
    pub const fn at_most(threads: usize) -> Self {
        assert!(threads >= 1 && threads <= 1024, "`max_threads` must be from 1 to 1024");
        Self::AtMost(threads as u32)
    }

    pub const fn exactly(axes: &[usize]) -> Self {
        let (x, y, z) = match *axes {
            [x] => (x, 1, 1),
            [x, y] => (x, y, 1),
            [x, y, z] => (x, y, z),
            _ => panic!("`block_dim` has one to three axes"),
        };
        let threads = x.saturating_mul(y).saturating_mul(z);
        assert!(
            threads >= 1 && threads <= 1024 && z <= 64,
            "`block_dim` must be from 1 to 1024 threads, and at most 64 in z"
        );
        Self::Exactly(Dim3::new(x as u32, y as u32, z as u32))
    }
}

/// Lets the simulator refuse a launch that a driver would refuse.
#[inline(always)]
#[track_caller]
#[cfg_attr(gpu, allow(unused_variables))]
pub fn enter_kernel(name: &str, bound: BlockBound) {
    #[cfg(not(gpu))]
    crate::sim::limits::check_kernel(name, bound);
}

/// Tells the link step and the optimiser the bound of the entry point that this is inlined into.
///
/// # Safety
/// The launch keeps to `bound`.
#[cfg(gpu)]
#[inline(always)]
pub unsafe fn declare_bound(bound: BlockBound) {
    use core::hint::assert_unchecked;
    match bound {
        BlockBound::Any => {}
        BlockBound::AtMost(threads) => crate::link::max_threads(threads),
        BlockBound::Exactly(size) => {
            crate::link::block_dim(size);
            let (dim, index) = (crate::block::dim(), crate::thread::index());
            // SAFETY: the caller's promise. LLVM draws most from one comparison at a time.
            unsafe {
                assert_unchecked(dim.x == size.x);
                assert_unchecked(dim.y == size.y);
                assert_unchecked(dim.z == size.z);
                assert_unchecked(index.x < size.x);
                assert_unchecked(index.y < size.y);
                assert_unchecked(index.z < size.z);
            }
        }
    }
}

#[cfg(gpu)]
#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_gpu_kernel)]
#[allow_internal_unsafe]
macro_rules! __kernel_entry {
    ($function:ident, $symbol:literal, $bound:expr; $($head:ident $tail:ident: $ty:ty),*) => {
        const _: () = {
            use $crate::__private::{Abi as __Abi, Passing as __Passing};

            #[unsafe(export_name = $symbol)]
            #[allow(warnings, clippy::all)]
            unsafe extern "gpu-kernel" fn __twinlane_entry($(
                $head: <__Passing<{ <$ty as $crate::KernelParam>::PASSING }> as __Abi<$ty>>::Head,
                $tail: <__Passing<{ <$ty as $crate::KernelParam>::PASSING }> as __Abi<$ty>>::Tail,
            )*) {
                // SAFETY: the launch's contract covers the arguments, and an unsafe kernel's own.
                unsafe {
                    $crate::__private::declare_bound(const { $bound });
                    $function($(<__Passing<{ <$ty as $crate::KernelParam>::PASSING }> as __Abi<$ty>>::join($head, $tail)),*)
                }
            }
        };
    };
}

/// On the host the entry point is only a use of the function, which is then never dead code.
#[cfg(not(gpu))]
#[doc(hidden)]
#[macro_export]
macro_rules! __kernel_entry {
    ($function:ident, $($rest:tt)*) => {
        const _: () = {
            let _ = $function;
        };
    };
}

pub use __kernel_entry as kernel_entry;
