//! Models of AMD's instructions, after its ISA manuals.

#[cfg(feature = "half")]
pub mod matrix;
pub mod wave;

crate::sim::machine::common_models!(Amdgcn);
