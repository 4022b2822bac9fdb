//! What `#[kernel]` expands to: an entry point, and the parameters that it may take.

#[cfg(gpu)]
#[allow(missing_docs, reason = "only the macro names these")]
pub mod abi;
#[allow(missing_docs, reason = "only the macro names these")]
pub mod entry;
pub mod param;

pub use param::KernelParam;
