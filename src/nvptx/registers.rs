//! Special registers.

#[cfg(gpu)]
use super::llvm;
#[cfg(not(gpu))]
use super::model;
use crate::Dim3;

/// The thread's index in its block.
///
/// Register: `%tid`.
#[inline(always)]
#[track_caller]
pub fn tid() -> Dim3 {
    instruction!(gpu: Dim3::new(llvm::tid_x(), llvm::tid_y(), llvm::tid_z()), model: model::thread().thread.into())
}

/// The size of a block.
///
/// Register: `%ntid`.
#[inline(always)]
#[track_caller]
pub fn ntid() -> Dim3 {
    instruction!(gpu: Dim3::new(llvm::ntid_x(), llvm::ntid_y(), llvm::ntid_z()), model: model::shape().block)
}

/// The block's index in the grid.
///
/// Register: `%ctaid`.
#[inline(always)]
#[track_caller]
pub fn ctaid() -> Dim3 {
    instruction!(gpu: Dim3::new(llvm::ctaid_x(), llvm::ctaid_y(), llvm::ctaid_z()), model: model::thread().block.into())
}

/// The size of the grid.
///
/// Register: `%nctaid`.
#[inline(always)]
#[track_caller]
pub fn nctaid() -> Dim3 {
    instruction!(gpu: Dim3::new(llvm::nctaid_x(), llvm::nctaid_y(), llvm::nctaid_z()), model: model::shape().grid)
}

/// The thread's place in its warp.
///
/// Register: `%laneid`.
#[inline(always)]
#[track_caller]
pub fn laneid() -> u32 {
    instruction!(gpu: llvm::laneid(), model: model::lane())
}

/// The bytes of shared memory that the launch asked for.
///
/// Register: `%dynamic_smem_size`.
#[inline(always)]
#[track_caller]
pub fn dynamic_smem_size() -> u32 {
    instruction!(gpu: llvm::dynamic_smem_size(), model: model::shape().shared_bytes as u32)
}
