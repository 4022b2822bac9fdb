//! NVIDIA's layer: single PTX instructions, and the recipes that the portable API is made of.
//!
//! It exists when building for NVIDIA and on the host, where each function runs a model and needs
//! a simulated NVIDIA chip. Reach it through [`match_chip!`](crate::match_chip).

mod atomic;
mod backend;
#[cfg(gpu)]
mod llvm;
#[cfg(not(gpu))]
mod model;
mod registers;
mod sync;
mod warp;

pub use registers::*;
pub use sync::*;
pub use warp::*;

#[cfg(all(gpu, feature = "half"))]
pub(crate) use atomic::add_f16;
pub(crate) use backend::Nvptx;
