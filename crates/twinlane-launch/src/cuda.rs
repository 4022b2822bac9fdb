//! NVIDIA's driver, through cudarc.

use crate::Shape;
use crate::driver::Driver;
use anyhow::{Context, Result};
use cudarc::driver::sys::{self, CUdevice_attribute::*, CUfunction_attribute, CUresult};
use cudarc::driver::{DriverError, result};
use std::ffi::{CStr, c_void};
use twinlane::Chip;

/// The first device, with its context current on this thread.
pub struct Cuda {
    name: String,
    chip: Chip,
}

impl Cuda {
    pub fn open() -> Result<Option<Self>> {
        // SAFETY: loading the driver runs only its own initialisers.
        if !unsafe { sys::is_culib_present() } {
            return Ok(None);
        }
        match result::init() {
            Err(DriverError(
                CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY,
            )) => return Ok(None),
            outcome => outcome.context("cannot start NVIDIA's driver")?,
        }
        let device = result::device::get(0)?;
        // SAFETY: the driver gave this device.
        let (major, minor) = unsafe {
            result::ctx::set_current(result::primary_ctx::retain(device)?)?;
            (
                result::device::get_attribute(
                    device,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                )?,
                result::device::get_attribute(
                    device,
                    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                )?,
            )
        };
        let name = result::device::get_name(device)?;
        let chip = format!("sm_{major}{minor}")
            .parse()
            .with_context(|| format!("{name} is not supported"))?;
        Ok(Some(Self { name, chip }))
    }
}

impl Driver for Cuda {
    fn name(&self) -> &str {
        &self.name
    }

    fn chip(&self) -> Chip {
        self.chip
    }

    fn load(&self, image: &[u8]) -> Result<*mut c_void> {
        // SAFETY: the image ends in a zero byte.
        Ok(unsafe { result::module::load_data(image.as_ptr().cast()) }
            .context("the driver refuses the PTX")?
            .cast())
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        // SAFETY: the memory is written before it is read.
        Ok(unsafe { result::malloc_sync(bytes) }? as *mut u8)
    }

    unsafe fn free(&self, address: *mut u8) {
        // SAFETY: the caller's promise. It fails only after a fault that was already reported.
        let _ = unsafe { result::free_sync(address as u64) };
    }

    unsafe fn write(&self, address: *mut u8, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { result::memcpy_htod_sync(address as u64, bytes) }?)
    }

    unsafe fn read(&self, address: *mut u8, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        Ok(unsafe { result::memcpy_dtoh_sync(bytes, address as u64) }?)
    }

    unsafe fn launch(
        &self,
        module: *mut c_void,
        kernel: &CStr,
        shape: Shape,
        arguments: &mut [*mut c_void],
    ) -> Result<()> {
        let Shape { grid, block, shared_bytes } = shape;
        // SAFETY: the caller's promise.
        let mut run = || unsafe {
            let function = result::module::get_function(module.cast(), kernel.into())?;
            // Beyond 48 KiB a kernel must ask.
            let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            result::function::set_function_attribute(function, most, shared_bytes.cast_signed())?;
            let stream = result::stream::null();
            result::launch_kernel(
                function,
                (grid.x, grid.y, grid.z),
                (block.x, block.y, block.z),
                shared_bytes,
                stream,
                arguments,
            )?;
            result::stream::synchronize(stream)
        };
        run().with_context(|| format!("{kernel:?} fails on {}", self.name))
    }
}
