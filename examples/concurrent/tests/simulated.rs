//! The examples on every simulated chip of the core set, against plain sequential code.

use concurrent::{hash_set, last_block, work_queue};
use fastrand::Rng;
use std::collections::HashSet;
use twinlane::Chip;
use twinlane::prelude::*;
use twinlane::sim::Gpu;

fn gpus() -> impl Iterator<Item = Gpu> {
    Chip::CORE
        .iter()
        .zip(0..)
        .map(|(&chip, seed)| Gpu::from(chip).with_seed(seed).with_resident_blocks(3))
}

#[test]
fn the_hash_set_holds_each_key_once() {
    let mut rng = Rng::with_seed(1);
    let keys = Vec::from_iter((0..3000).map(|_| rng.u64(1..700)));
    let expected = HashSet::<_>::from_iter(keys.iter().copied());
    for gpu in gpus() {
        let (slots, counts) = (gpu.zeroed_slice(751), gpu.zeroed::<[GlobalAtomic<u32>; 2]>());
        let (asked, found) = (Vec::from_iter(0..900), gpu.zeroed_slice(900));
        // SAFETY: only the kernels use the buffers during the launches.
        unsafe {
            gpu.launch(5, 96, || hash_set::count_distinct(&keys, &slots, &counts[0], &counts[1]))
                .unwrap();
            gpu.launch(2, 64, || hash_set::look_up(&asked, &slots, found.disjoint())).unwrap();
        }
        assert_eq!(counts.each_ref().map(|count| count.load(Relaxed)), [expected.len() as u32, 0]);
        assert_eq!(*found, Vec::from_iter(asked.iter().map(|key| expected.contains(key))));
    }
}

#[test]
fn a_full_hash_set_refuses_keys() {
    for gpu in gpus() {
        let (slots, counts) = (gpu.zeroed_slice(10), gpu.zeroed::<[GlobalAtomic<u32>; 2]>());
        let keys = Vec::from_iter(0..25);
        // SAFETY: only the kernel uses the buffers during the launch.
        unsafe {
            gpu.launch(1, 32, || hash_set::count_distinct(&keys, &slots, &counts[0], &counts[1]))
        }
        .unwrap();
        assert_eq!(counts.each_ref().map(|count| count.load(Relaxed)), [10, 15]);
    }
}

#[test]
fn the_work_queue_visits_every_node() {
    let mut rng = Rng::with_seed(2);
    let (mut lists, mut expected) = (vec![Vec::new(); 200], vec![0; 200]);
    for node in 1..200 {
        let parent = if rng.bool() { rng.usize(..node) } else { node / 100 };
        lists[parent].push(node as u32);
        expected[node] = expected[parent] + 1;
    }
    let starts = Vec::from_iter((0..=200).map(|node| lists[..node].concat().len() as u32));
    let children = lists.concat();
    for gpu in gpus() {
        let (depths, counts, slots, begun) =
            (gpu.zeroed_slice(200), gpu.zeroed(), gpu.zeroed_slice(200), gpu.zeroed());
        // SAFETY: only the kernel uses the buffers during the launch.
        unsafe {
            gpu.launch(7, 40, || {
                work_queue::depths(&starts, &children, &depths, &counts, &slots, &begun)
            })
        }
        .unwrap();
        assert_eq!(Vec::from_iter(depths.iter().map(|depth| depth.load(Relaxed))), expected);
    }
}

#[test]
fn the_last_block_sums_the_same_bits_on_every_schedule() {
    let mut rng = Rng::with_seed(3);
    let values = Vec::from_iter((0..10_007).map(|_| rng.f32()));
    let mut results = HashSet::new();
    for gpu in gpus() {
        let (parts, finished, total) = (gpu.zeroed_slice(11), gpu.zeroed(), gpu.zeroed());
        // SAFETY: only the kernel uses the buffers during the launch.
        unsafe { gpu.launch(11, 100, || last_block::sum(&values, &parts, &finished, &total)) }
            .unwrap();
        let exact: f64 = values.iter().copied().map(f64::from).sum();
        assert!((f64::from(total.load(Relaxed)) - exact).abs() < 0.01);
        assert_eq!(finished.load(Relaxed), 0);
        results.insert(total.load(Relaxed).to_bits());
    }
    assert_eq!(results.len(), 1);
}
