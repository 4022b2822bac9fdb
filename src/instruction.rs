//! The seam between a GPU and the CPU.

/// The body of a function that is one instruction: the real thing on a GPU, else its model.
macro_rules! instruction {
    (gpu: $gpu:expr, model: $model:expr $(,)?) => {{
        #[cfg(gpu)]
        let result = $gpu;
        #[cfg(not(gpu))]
        let result = $model;
        result
    }};
}

/// Declares LLVM intrinsics. Rust renames this ABI after 1.96, so it is spelled only here.
#[cfg(gpu)]
macro_rules! intrinsics {
    ($($name:literal $safety:ident fn $function:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(dead_code, reason = "a chip uses only some")]
        unsafe extern "unadjusted" {
            $(#[link_name = $name] pub $safety fn $function($($argument: $ty),*) $(-> $result)?;)*
        }
    };
}
