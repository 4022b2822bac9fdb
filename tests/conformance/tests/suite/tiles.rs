//! The portable tile, against plain loops.

use crate::devices;
use conformance::tiles::{RESULTS, tile_bf16, tile_f16};
use fastrand::Rng;
use half::{bf16, f16};
use twinlane::Capability;
use twinlane::prelude::*;
use twinlane::tile::Element;
use twinlane_launch::Shape;

pub type Matrix = [[f32; 16]; 16];

pub fn matrix(mut element: impl FnMut(usize, usize) -> f32) -> Matrix {
    std::array::from_fn(|row| std::array::from_fn(|column| element(row, column)))
}

pub fn product(a: &Matrix, b: &Matrix) -> Matrix {
    matrix(|row, column| (0..16).map(|k| a[row][k] * b[k][column]).sum())
}

/// The elements are small whole numbers, so that every sum is exact, however a chip rounds.
fn conforms<E: Element>(
    kernel: impl Fn(&[Wide<E>; 32], &[Wide<E>; 32], Scatter<f32>, &[GlobalAtomic<f32>; 256]) + Copy,
    needs: Capability,
    bits: fn(f32) -> u16,
    rounded: fn(f32) -> f32,
) {
    let mut rng = Rng::with_seed(9);
    for device in devices(9).iter().filter(|device| device.chip().has(needs)) {
        let [a, b] = [(); 2].map(|()| matrix(|_, _| rng.i8(-30..30).into()));
        let upload = |matrix: &Matrix| device.upload(&matrix.map(|row| row.map(bits))).unwrap();
        let (out, holders) =
            (device.zeroed::<Matrix>(RESULTS).unwrap(), device.zeroed::<Matrix>(1).unwrap());
        // SAFETY: the buffers are this device's, and hold matrices of the kernel's type.
        unsafe {
            device.launch(
                kernel,
                Shape::new(1, device.chip().warp_size()),
                (&upload(&a), &upload(&b), &out, &holders),
            )
        }
        .unwrap();

        let (ab, transposed) = (product(&a, &b), |m: &Matrix| matrix(|row, column| m[column][row]));
        let first = matrix(|row, column| ab[row][column] + row as f32 - 2.0 * column as f32);
        let expected = [
            first,
            product(&transposed(&a), &b),
            product(&a, &transposed(&b)),
            ab,
            product(&first.map(|row| row.map(rounded)), &b),
            matrix(|row, column| {
                first[row][column] - first[row].into_iter().fold(f32::MIN, f32::max)
            }),
            matrix(|row, column| if row == 0 { first[column].iter().sum() } else { 0.0 }),
        ];
        for (n, (result, expected)) in
            out.download::<Matrix>().unwrap().iter().zip(&expected).enumerate()
        {
            assert_eq!(result, expected, "{}, result {n}", device.name());
        }
        assert_eq!(holders.download::<f32>().unwrap(), [1.0; 256], "{}", device.name());
    }
}

#[test]
fn of_f16() {
    conforms(
        tile_f16,
        Capability::Tile,
        |it| f16::from_f32(it).to_bits(),
        |it| f16::from_f32(it).into(),
    );
}

#[test]
fn of_bf16() {
    conforms(
        tile_bf16,
        Capability::TileBf16,
        |it| bf16::from_f32(it).to_bits(),
        |it| bf16::from_f32(it).into(),
    );
}
