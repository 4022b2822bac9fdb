//! Parity of atomics and fences.

mod amd;
mod cell;
mod nvidia;
mod page;
mod spelling;

pub use cell::Cell;
pub use page::page;

use super::Verdict;
use super::compile::{self, Code};
use anyhow::Result;
use twinlane::{Chip, Vendor};
use twinlane_reference::Tools;

fn ours(tools: &Tools, chip: Chip, cells: &[Cell]) -> Result<Vec<Code>> {
    compile::twinlane(tools, chip, &cells.iter().map(spelling::rust).collect::<Vec<_>>())
}

/// Judges Twinlane's code for each of `built` against the vendor's for each of `wanted`. They are
/// the same cells, except in the test that a weaker one fails.
pub fn compare(tools: &Tools, chip: Chip, built: &[Cell], wanted: &[Cell]) -> Result<Vec<Verdict>> {
    let ours = ours(tools, chip, built)?;
    if chip.vendor() == Vendor::Amdgcn {
        let kernels: Vec<_> =
            wanted.iter().map(|cell| spelling::scoped_atomic(cell, chip)).collect();
        let theirs = compile::vendor(tools, chip, spelling::HIP_PRELUDE, &kernels)?;
        return Ok(wanted
            .iter()
            .zip(&ours)
            .zip(&theirs)
            .map(|((cell, ours), theirs)| amd::judge(cell, ours, theirs))
            .collect());
    }

    let kin: Vec<_> = wanted.iter().map(|cell| spelling::atomic_add_kin(cell, chip)).collect();
    let kernels: Vec<_> = wanted
        .iter()
        .map(|cell| spelling::atomic_ref(cell, chip))
        .chain(kin.iter().flatten().cloned())
        .collect();
    let theirs = compile::vendor(tools, chip, spelling::CUDA_PRELUDE, &kernels)?;
    let mut kin_code = theirs[wanted.len()..].iter();
    let judge = |n: usize| {
        nvidia::judge(
            &wanted[n],
            chip,
            &ours[n],
            &theirs[n],
            kin[n].as_ref().and_then(|_| kin_code.next()),
        )
    };
    Ok((0..wanted.len()).map(judge).collect())
}

#[cfg(test)]
mod tests {
    use super::cell::{Op, Scope, Space};
    use super::*;
    use std::sync::atomic::Ordering::*;

    #[test]
    fn a_dropped_scope_or_fence_fails_the_check() {
        let tools = Tools::set_up().unwrap();
        // A fully compared cell, and one of each kind that has an exception.
        let kinds = [
            (Op::Add, "u32"),
            (Op::Max, "f32"),
            (Op::Or, "u8"),
            (Op::Add, "[f16; 2]"),
            (Op::Store, "u64"),
            (Op::Fence, "u32"),
        ];
        let (mut built, mut wanted) = (Vec::new(), Vec::new());
        for (op, ty) in kinds {
            let strong = Cell {
                scope: Scope::System,
                order: SeqCst,
                ..Cell::relaxed(op, ty, Space::Global, op.reads_and_writes())
            };
            let unfenced =
                Cell { order: if op == Op::Store { Relaxed } else { Acquire }, ..strong };
            built.extend([strong, Cell { scope: Scope::Device, ..strong }, unfenced]);
            wanted.extend([strong; 3]);
        }
        for chip in ["sm_90", "gfx942", "gfx1201"].map(Chip::named) {
            for ((verdict, built), wanted) in
                compare(&tools, chip, &built, &wanted).unwrap().iter().zip(&built).zip(&wanted)
            {
                assert_eq!(
                    matches!(verdict, Verdict::Differs(_)),
                    built != wanted,
                    "{chip} {built}: {verdict:?}"
                );
            }
        }
    }
}
