//! What a launch needs from a vendor's driver.

use crate::Shape;
use anyhow::Result;
use std::ffi::{CStr, c_void};
use twinlane::Chip;

pub trait Driver {
    fn name(&self) -> &str;
    fn chip(&self) -> Chip;

    /// Loads an image that ends in a zero byte. The module lives as long as the process.
    fn load(&self, image: &[u8]) -> Result<*mut c_void>;
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    /// # Safety
    /// `address` came from `allocate`, and is not used again.
    unsafe fn free(&self, address: *mut u8);

    /// # Safety
    /// `address` is device memory with room for `bytes`.
    unsafe fn write(&self, address: *mut u8, bytes: &[u8]) -> Result<()>;

    /// # Safety
    /// As for `write`.
    unsafe fn read(&self, address: *mut u8, bytes: &mut [u8]) -> Result<()>;

    /// Runs a kernel and waits for it.
    ///
    /// # Safety
    /// `module` came from `load`, and `arguments` point to values that suit the kernel.
    unsafe fn launch(
        &self,
        module: *mut c_void,
        kernel: &CStr,
        shape: Shape,
        arguments: &mut [*mut c_void],
    ) -> Result<()>;
}
