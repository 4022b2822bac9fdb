//! Lock-free building blocks to copy. Each is one source for both vendors.

#![no_std]

pub mod hash_set;
pub mod last_block;
pub mod work_queue;
