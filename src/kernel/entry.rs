//! A kernel's entry point and its bound on the block size.

/// The `max_threads` of a kernel.
#[derive(Clone, Copy)]
pub struct MaxThreads(Option<u32>);

impl MaxThreads {
    pub const ANY: Self = Self(None);

    pub const fn new(threads: usize) -> Self {
        assert!(threads >= 1 && threads <= 1024, "`max_threads` must be from 1 to 1024");
        Self(Some(threads as u32))
    }

    pub(crate) const fn get(self) -> Option<u32> {
        self.0
    }
}

/// Lets the simulator refuse a launch that a driver would refuse.
#[inline(always)]
#[track_caller]
#[cfg_attr(gpu, allow(unused_variables))]
pub fn enter_kernel(name: &str, bound: MaxThreads) {
    #[cfg(not(gpu))]
    crate::sim::limits::check_kernel(name, bound.get());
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
                $crate::__private::declare_max_threads(const { $bound });
                // SAFETY: the launch's contract covers the arguments, and an unsafe kernel's own.
                unsafe {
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
