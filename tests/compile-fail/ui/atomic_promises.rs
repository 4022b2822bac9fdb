use twinlane::prelude::*;

fn made_from_values() {
    let _ = GlobalAtomic::<u32>::new(0);
    let _ = SharedAtomic::<u32>::from_mut(&mut 0);
    let _: GlobalAtomic<u32> = Default::default();
}

static NARROW: Atomic<u32, Block> = Atomic::new(0);

#[kernel]
fn narrow_parameter(_: &GlobalAtomic<u32, Cluster>) {}

fn in_the_wrong_memory(gpu: twinlane::sim::Gpu) {
    shared!(GlobalAtomic<u32>).zeroed();
    shared!(&'static u32).zeroed();
    shared!([u32; 4]).zeroed();
    gpu.zeroed::<SharedAtomic<u32>>();
}

fn main() {}

#[kernel]
fn shared_atomics_as_output(_: Disjoint<SharedAtomic<u32>>) {}

fn escapes_its_block() {
    shared!(Atomic<u32>).zeroed();
}

fn half_of_each(first: bool) {
    (if first { shared!(SharedAtomic<u32>) } else { shared!(SharedAtomic<u32>) }).zeroed();
}
