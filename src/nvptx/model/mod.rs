//! Models of NVIDIA's instructions, after the PTX ISA.

pub mod copy;
pub mod matrix;
pub mod warp;

crate::sim::machine::common_models!(Nvptx);
