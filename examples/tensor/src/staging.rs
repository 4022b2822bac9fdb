//! Copies part of a matrix into shared memory, where tiles load from.

use half::f16;
use twinlane::prelude::*;

/// A row-major matrix in global memory.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    pub values: &'a [f16],
    pub columns: usize,
}

impl Matrix<'_> {
    /// Eight elements of a row. Those beyond the matrix are zeros.
    #[inline(always)]
    fn eight(self, row: usize, column: usize) -> Wide<f16> {
        let start = row * self.columns;
        let rest = self.values.get(start + column..start + self.columns).unwrap_or(&[]);
        match rest.first_chunk::<8>().map(|eight| Wide::split(eight).1) {
            Some([aligned]) => Wide::new(aligned.load()),
            _ => Wide::new(core::array::from_fn(|i| rest.get(i).copied().unwrap_or(f16::ZERO))),
        }
    }
}

/// `ROWS` rows in shared memory. Each has `STRIDE - 1` cells of eight elements, and a spare one
/// that puts the rows in different banks.
pub type Stage<const ROWS: usize, const STRIDE: usize> = [[SharedCell<Wide<f16>>; STRIDE]; ROWS];

/// Has the block fill `stage` from the part of `matrix` that begins at `row` and `column`.
#[inline(always)]
pub fn fill<const ROWS: usize, const STRIDE: usize>(
    stage: &Stage<ROWS, STRIDE>,
    matrix: Matrix,
    row: usize,
    column: usize,
) {
    for i in block::stride(ROWS * (STRIDE - 1)) {
        let (r, cell) = (i / (STRIDE - 1), i % (STRIDE - 1));
        stage[r][cell].set(matrix.eight(row + r, column + 8 * cell));
    }
}

/// The cells from the start of a 16 × 16 tile on.
#[inline(always)]
pub fn tile<const ROWS: usize, const STRIDE: usize>(
    stage: &Stage<ROWS, STRIDE>,
    row: usize,
    column: usize,
) -> &[SharedCell<Wide<f16>>] {
    &stage.as_flattened()[16 * row * STRIDE + 2 * column..]
}
