//! The default panic handler.

/// Traps, which ends the launch with an error on the host. Ignoring the message lets the
/// optimiser delete all formatting.
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::intrinsics::abort()
}
