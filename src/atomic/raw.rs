//! The four accesses that every method is made of, on bits. The simulator watches each.

use super::{Atomic, AtomicValue, Op, Ordering, Scope, Space};

/// Runs an access, in the simulator under [`watch`](crate::sim::watch).
///
/// `$new` maps the value found to the value written, if one was.
macro_rules! watched {
    ($cell:ident, $kind:expr, $order:expr, $access:expr, $new:expr) => {{
        #[cfg(not(gpu))]
        let access = {
            use crate::sim::watch::{Access, Kind::*};
            Access::begin($cell.as_ptr().addr(), size_of::<T>(), S::REACH, A::PLACE, $kind, $order)
        };
        // SAFETY: a reference to an atomic carries the contract of `from_ptr`.
        let old = unsafe { $access };
        #[cfg(not(gpu))]
        access.end(old, $new(old));
        old
    }};
}

impl<T: AtomicValue, S: Scope, A: Space> Atomic<T, S, A> {
    #[inline(always)]
    fn bits(&self) -> *mut T::Bits {
        self.as_ptr().cast()
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn load_bits(&self, order: Ordering) -> T::Bits {
        require!(size_of::<T>() == 16, AtomicLoad128, "128-bit atomic load");
        watched!(self, Load, order, backend!(load::<_, S, A>(self.bits(), order)), |_| None)
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn store_bits(&self, value: T::Bits, order: Ordering) {
        require!(size_of::<T>() == 16, AtomicLoad128, "128-bit atomic store");
        // A store finds nothing, so it counts as changing the cell.
        watched!(
            self,
            Store,
            order,
            {
                backend!(store::<_, S, A>(self.bits(), value, order));
                !value
            },
            |_| Some(value)
        );
    }

    /// Returns the value found.
    #[inline(always)]
    #[track_caller]
    pub(super) fn exchange_bits(
        &self,
        current: T::Bits,
        new: T::Bits,
        success: Ordering,
        failure: Ordering,
    ) -> T::Bits {
        require!(size_of::<T>() == 16, AtomicSwap128, "128-bit atomic compare-exchange");
        watched!(
            self,
            Exchange { failure },
            success,
            backend!(compare_exchange::<_, S, A>(self.bits(), current, new, success, failure)),
            |old| (old == current).then_some(new)
        )
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn rmw_bits(&self, op: Op, value: T::Bits, order: Ordering) -> T::Bits {
        require!(size_of::<T>() == 16, AtomicSwap128, "128-bit atomic swap");
        watched!(
            self,
            if op == Op::Swap { Exchange { failure: order } } else { Arithmetic },
            order,
            backend!(rmw::<_, S, A>(op, self.bits(), value, order)),
            |old| Some(op.apply(old, value))
        )
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn rmw(&self, op: Op, value: T, order: Ordering) -> T {
        T::decode(self.rmw_bits(op, T::encode(value), order))
    }
}
