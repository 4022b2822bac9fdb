//! The examples on every simulated chip of the core set, against plain sequential code.

use fastrand::Rng;
use primitives::{THREADS, prefix_sum, radix_sort, sum};
use twinlane::Chip;
use twinlane::prelude::*;
use twinlane::sim::Gpu;

const BLOCK: u32 = THREADS as u32;

fn gpus() -> impl Iterator<Item = Gpu> {
    Chip::CORE.iter().zip(0..).map(|(&chip, seed)| Gpu::from(chip).with_seed(seed))
}

fn random(len: usize) -> Vec<u32> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| rng.u32(..)).collect()
}

fn scan(gpu: &Gpu, values: &[u32]) -> Vec<u32> {
    let blocks = values.len().div_ceil(prefix_sum::TILE).max(1);
    let (sums, status, next) =
        (gpu.zeroed_slice(values.len()), gpu.zeroed_slice(blocks), gpu.zeroed());
    // SAFETY: only the kernel uses the buffers during the launch.
    unsafe {
        gpu.launch(blocks as u32, BLOCK, || {
            prefix_sum::prefix_sum(values, sums.scatter(), &status, &next)
        })
    }
    .unwrap();
    sums.to_vec()
}

fn sort(gpu: &Gpu, keys: &[u32]) -> Vec<u32> {
    let blocks = keys.len().div_ceil(radix_sort::TILE).max(1);
    [0, 8, 16, 24].into_iter().fold(keys.to_vec(), |keys, shift| {
        let (counts, sorted) =
            (gpu.zeroed_slice(blocks * radix_sort::DIGITS), gpu.zeroed_slice(keys.len()));
        // SAFETY: only the kernels use the buffers during the launches.
        unsafe {
            gpu.launch(blocks as u32, BLOCK, || {
                radix_sort::count_digits(&keys, shift, counts.scatter())
            })
            .unwrap();
            let offsets = scan(gpu, &counts);
            gpu.launch(blocks as u32, BLOCK, || {
                radix_sort::place_keys(&keys, shift, &offsets, sorted.scatter())
            })
            .unwrap();
        }
        sorted.to_vec()
    })
}

#[test]
fn sums_any_slice() {
    let values = random(9001);
    for gpu in gpus() {
        for values in [&values[..0], &values[1..3], &values[1..]] {
            let total = gpu.zeroed::<GlobalAtomic<u32>>();
            // SAFETY: only the kernel uses `total` during the launch.
            unsafe { gpu.launch(3, BLOCK, || sum::sum(values, &total)) }.unwrap();
            assert_eq!(total.load(Relaxed), values.iter().copied().fold(0, u32::wrapping_add));
        }
    }
}

#[test]
fn prefix_sums_in_one_pass() {
    for gpu in gpus() {
        // With 70 blocks live, a look-back can pass more tiles than a warp has lanes.
        for (len, resident) in
            [(0, 1), (1, 1), (5 * prefix_sum::TILE + 1, 2), (70 * prefix_sum::TILE - 3, 70)]
        {
            let values = random(len);
            let expected = values
                .iter()
                .scan(0_u32, |sum, value| Some(std::mem::replace(sum, sum.wrapping_add(*value))));
            assert!(
                scan(&gpu.clone().with_resident_blocks(resident), &values).into_iter().eq(expected),
                "{} {len}",
                gpu.chip()
            );
        }
    }
}

#[test]
fn sorts() {
    for gpu in gpus() {
        let few_values = random(700).iter().map(|key| key | 0xfefe_fefe).collect();
        for mut keys in [vec![], few_values, random(radix_sort::TILE + 77)] {
            let sorted = sort(&gpu, &keys);
            keys.sort_unstable();
            assert_eq!(sorted, keys, "{}", gpu.chip());
        }
    }
}
