//! Models of the launch's values, barriers and wave instructions, after AMD's ISA manuals.

crate::sim::machine::common_models!(Amdgcn);

#[track_caller]
pub fn mbcnt(mask: u64, base: u32) -> u32 {
    base.wrapping_add((mask & ((1 << lane()) - 1)).count_ones())
}

#[track_caller]
pub fn ds_bpermute(lanes: u64, address: u32, value: u32) -> u32 {
    execute();
    crate::sim::machine::read_lane("a shuffle", lanes, value, address / 4 % crate::warp::size())
}

#[track_caller]
pub fn ballot(lanes: u64, predicate: bool) -> u64 {
    execute();
    crate::sim::machine::ballot(lanes, predicate)
}
