//! Models of the registers, barriers and warp instructions, after the PTX ISA.

crate::sim::machine::common_models!(Nvptx);

#[track_caller]
pub fn shfl_bfly(mask: u32, value: u32, lanes: u32) -> u32 {
    let source = lane() ^ (lanes & 31);
    crate::sim::machine::read_lane("a shuffle", mask.into(), value, source)
}

#[track_caller]
pub fn vote_ballot(mask: u32, predicate: bool) -> u32 {
    execute();
    crate::sim::machine::ballot(mask.into(), predicate) as u32
}
