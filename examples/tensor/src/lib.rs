//! Kernels on tensor cores. Each is one source for both vendors.

#![no_std]

pub mod attention;
pub mod matmul;
mod staging;
