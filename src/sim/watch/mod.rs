//! Checks each atomic access against the promises in its type, and against what hangs AMD's waves.

mod scopes;
mod waves;

use super::memory::{Region, region, region_in};
use super::{ErrorKind, fault, state};
use crate::Vendor;
use crate::atomic::{Ordering, Place, Reach, Word};
use core::panic::Location;
use std::format;
use twinlane_sim::Site;

pub use waves::{declare_spin, loop_advances, thread_ends};

#[derive(Default)]
pub struct LaunchWatch {
    cells: scopes::Cells,
    spins: waves::Spins,
}

#[derive(Default)]
pub struct BlockWatch {
    history: scopes::History,
    lanes: waves::Lanes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Load,
    Store,
    /// A swap or a compare-exchange, with the ordering that it has if it writes nothing.
    Exchange {
        failure: Ordering,
    },
    Arithmetic,
}

/// One atomic access.
#[derive(Clone, Copy)]
pub struct Access {
    address: usize,
    /// `None` outside a launch.
    region: Option<Region>,
    reach: Reach,
    kind: Kind,
    order: Ordering,
    site: Site,
}

/// Faults unless `address` suits an atomic of `size` bytes in `place`.
#[track_caller]
pub fn check_address(address: usize, size: usize, place: Place) {
    check_region(address, size, place, region(address));
}

#[inline]
#[track_caller]
fn check_region(address: usize, size: usize, place: Place, region: Region) {
    let fits = matches!(
        (place, region),
        (Place::Generic, _) | (Place::Global, Region::Global) | (Place::Shared, Region::Shared)
    );
    if !fits || !address.is_multiple_of(size) {
        misplaced(address, size, place, region);
    }
}

#[cold]
#[track_caller]
fn misplaced(address: usize, size: usize, place: Place, region: Region) {
    let message = match (address % size, region) {
        (0, Region::Local) => format!("a `{place:?}` atomic lies in a local variable"),
        (0, Region::Shared) => format!("a `{place:?}` atomic lies in shared memory"),
        (0, Region::Global) => {
            format!("a `{place:?}` atomic lies outside this block's shared memory")
        }
        (past, _) => format!(
            "a misaligned atomic: its address is {past} past a multiple of its size, {size}"
        ),
    };
    fault(ErrorKind::Misuse, &message);
}

impl Access {
    /// Call before the access. Other threads may run meanwhile.
    #[inline]
    #[track_caller]
    pub fn begin(
        address: usize,
        size: usize,
        reach: Reach,
        place: Place,
        kind: Kind,
        order: Ordering,
    ) -> Self {
        let chip = state::chip();
        let seen = state::with(|_, block, me| {
            (region_in(address, block, me), block.watch.lanes.any_polling())
        });
        let region = seen.map(|(region, _)| region);
        check_region(address, size, place, region.unwrap_or(Region::Global));
        let access =
            Self { address, region, reach: reach.on(chip), kind, order, site: Location::caller() };
        if let Some((_, polling)) = seen
            && chip.vendor() == Vendor::Amdgcn
            && kind != Kind::Load
            && (polling || access.may_signal())
        {
            waves::before_write(&access);
        }
        access
    }

    /// Whether this is the kind of write that locks and flags are made of.
    #[inline]
    fn may_signal(&self) -> bool {
        self.kind != Kind::Arithmetic || self.order != Ordering::Relaxed
    }

    /// Call straight after the access, with the value that it found and the one that it wrote.
    #[inline]
    #[track_caller]
    pub fn end<W: Word>(&self, old: W, new: Option<W>) {
        let (old, new) = (old.widen(), new.map(Word::widen));
        let race = state::with(|launch, block, me| {
            if state::chip().vendor() == Vendor::Amdgcn {
                waves::record(self, old, new, &launch.watch.spins, &mut block.watch.lanes, me.rank);
            }
            let global = self.region == Some(Region::Global);
            global
                .then(|| {
                    launch.watch.cells.record(self, new.is_some(), &mut block.watch.history, me)
                })
                .flatten()
        });
        if let Some(Some(message)) = race {
            fault(ErrorKind::Scope, &message);
        }
    }
}

pub fn fence(reach: Reach, order: Ordering) {
    if reach.on(state::chip()) >= Reach::Device {
        state::with(|_, block, _| block.watch.history.fence(order));
    }
}
