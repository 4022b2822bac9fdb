//! Which chip the code is for, and choosing code by it.

use crate::{Capability, Chip, Vendor};

include!(concat!(env!("OUT_DIR"), "/with_chip.rs"));
#[doc(hidden)]
pub use __with_chip as with_chip;

/// Picks code by vendor, chip or capability.
///
/// On a GPU only the first arm that fits is compiled, as with `cfg`, so an arm may name a vendor
/// layer that other targets lack. In the simulator it is a branch on the simulated chip. Use it in
/// place of `cfg(target_arch)`, which there names the host.
///
/// | Arm | Chips |
/// |---|---|
/// | `nvptx`, `amdgcn` | One vendor's |
/// | `gfx942`, `sm_90` | That one. `sm_90` includes `sm_90a` |
/// | `sm_80..` | That NVIDIA chip and later ones |
/// | `warp32`, `warp64` | Those with that many lanes |
/// | `clusters` and other [`Capability`] names | Those that have it |
/// | `!a`, `a & b`, `a \| b`, `_` | Not, and, or, any |
///
/// If no arm fits, a GPU build fails and a simulated launch ends with an error.
///
/// ```
/// use twinlane::prelude::*;
///
/// fn items_per_thread() -> u32 {
///     match_chip! {
///         sm_90.. => 16,
///         amdgcn & warp64 => 12,
///         _ => 8,
///     }
/// }
/// # let gpu = twinlane::sim::Gpu::new("gfx942").unwrap();
/// # unsafe { gpu.launch(1, 1, || assert_eq!(items_per_thread(), 12)) }.unwrap();
/// ```
#[macro_export]
macro_rules! match_chip {
    ($($arms:tt)*) => {
        $crate::__private::with_chip! { $($arms)* }
    };
}

#[cfg(gpu)]
pub(crate) const CHIP: Chip = Chip::named(env!("TWINLANE_CHIP"));

/// The chip that this code was built for, or is simulated as.
///
/// On the CPU outside a launch it is `sm_90`, so that host code can use atomics.
#[inline(always)]
pub fn chip() -> Chip {
    instruction!(gpu: CHIP, model: crate::sim::state::chip())
}

#[cfg(not(gpu))]
#[doc(hidden)]
#[inline]
pub fn chip_in(positions: u128) -> bool {
    positions >> chip().position() & 1 == 1
}

#[cfg(not(gpu))]
#[doc(hidden)]
#[track_caller]
pub fn no_arm() -> ! {
    panic!("no arm of this `match_chip!` is for `{}`", chip())
}

/// Stops the build, or the simulated launch, if `$needed` holds and the chip lacks the capability.
macro_rules! require {
    ($capability:ident, $operation:expr) => {{
        // Generic, so that the check waits until a kernel uses the caller.
        #[inline(always)]
        #[track_caller]
        fn check<const USED: bool>() {
            require!(USED, $capability, $operation);
        }
        check::<true>();
    }};
    ($needed:expr, $capability:ident, $operation:expr) => {{
        use $crate::{Capability, chip::Lack};
        #[cfg(gpu)]
        const {
            if $needed && !$crate::chip::CHIP.has(Capability::$capability) {
                panic!(
                    "{}",
                    Lack::new($operation, $crate::chip::CHIP, Capability::$capability).as_str()
                );
            }
        }
        #[cfg(not(gpu))]
        if $needed && !$crate::chip().has(Capability::$capability) {
            let lack = Lack::new($operation, $crate::chip(), Capability::$capability);
            $crate::sim::fault($crate::sim::ErrorKind::Unsupported, lack.as_str());
        }
    }};
}

/// The message for an operation that a chip lacks. A constant cannot use `format!`.
pub(crate) struct Lack {
    bytes: [u8; 200],
    len: usize,
}

impl Lack {
    pub const fn new(operation: &str, chip: Chip, capability: Capability) -> Self {
        let text = Self { bytes: [0; 200], len: 0 }.and(chip.name()).and(" has no ").and(operation);
        let other = match chip.vendor() {
            Vendor::Nvptx => Vendor::Amdgcn,
            _ => Vendor::Nvptx,
        };
        let (text, first) = match capability.first_chip(chip.vendor()) {
            None => (
                text.and(", nor has any ").and(chip.vendor().maker()).and(" chip"),
                capability.first_chip(other),
            ),
            first => (text, first),
        };
        match first {
            Some(first) => text.and("; the first chip that has it is ").and(first.name()),
            None => text,
        }
    }

    const fn and(mut self, more: &str) -> Self {
        self.bytes
            .split_at_mut(self.len)
            .1
            .split_at_mut(more.len())
            .0
            .copy_from_slice(more.as_bytes());
        self.len += more.len();
        self
    }

    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}
