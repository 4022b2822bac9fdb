//! NVIDIA's recipes for warp collectives: `redux` where it serves, else a shuffle for each doubling.
//!
//! The launch's contract has every lane arrive, which is what each unsafe call here relies on.

use super::shuffle::{Width, shfl};
use crate::Plain;
use crate::atomic::Op;
use crate::backend::Shuffle;
use crate::warp::Operator;
use crate::words::Words;

#[inline(always)]
#[track_caller]
pub fn match_any<T: Plain>(mask: u32, value: T) -> u32 {
    let (words, mut same) = (Words::new(value), mask);
    for pair in 0..Words::<T>::COUNT / 2 {
        // SAFETY: the launch's contract.
        same &= unsafe { super::match_any(mask, [words.get(2 * pair), words.get(2 * pair + 1)]) };
    }
    if Words::<T>::COUNT % 2 == 1 {
        // SAFETY: the launch's contract.
        same &= unsafe { super::match_any(mask, words.get(Words::<T>::COUNT - 1)) };
    }
    same
}

#[inline(always)]
#[track_caller]
#[allow(unused_variables, reason = "a chip may lack the instruction")]
pub fn reduce_word(op: Op, mask: u32, word: u32) -> Option<u32> {
    match_chip! {
        // SAFETY: the launch's contract.
        redux => Some(unsafe {
            match op {
                Op::Add => super::redux_add(mask, word),
                Op::MinUnsigned => super::redux_min_u32(mask, word),
                Op::MaxUnsigned => super::redux_max_u32(mask, word),
                Op::MinSigned => super::redux_min_i32(mask, word.cast_signed()).cast_unsigned(),
                Op::MaxSigned => super::redux_max_i32(mask, word.cast_signed()).cast_unsigned(),
                Op::And => super::redux_and(mask, word),
                Op::Or => super::redux_or(mask, word),
                Op::Xor => super::redux_xor(mask, word),
                _ => return None,
            }
        }),
        _ => None,
    }
}

/// A butterfly, where the operator commutes. Otherwise each lane takes in the lanes after it, and a
/// last shuffle hands out the first lane's result.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy, O: Operator<T>>(mut value: T, width: u32, operator: O) -> T {
    // SAFETY: the launch's contract.
    unsafe {
        for step in 0..width.ilog2() {
            value = if O::BUILTIN {
                operator.apply(value, shfl(Shuffle::Xor, u32::MAX, value, 1 << step, Width::WARP).0)
            } else {
                let (read, later) =
                    shfl(Shuffle::Down, u32::MAX, value, 1 << step, Width::of(width));
                if later { opaque(operator.apply(value, read)) } else { read }
            };
        }
        if O::BUILTIN {
            value
        } else {
            shfl(Shuffle::Index, u32::MAX, value, 0, Width::of(width)).0
        }
    }
}

#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy>(mut value: T, width: u32, operator: impl Operator<T>) -> T {
    for step in 0..width.ilog2() {
        // SAFETY: the launch's contract.
        let (read, earlier) =
            unsafe { shfl(Shuffle::Up, u32::MAX, value, 1 << step, Width::of(width)) };
        // Out of range, a lane has read its own value. Keeping that copy saves ptxas a move.
        value = if earlier { opaque(operator.apply(read, value)) } else { read };
    }
    value
}

/// Hides where a value came from. LLVM would turn a conditional add into an add of a selected
/// operand, which is two instructions where ptxas makes one predicated add.
#[inline(always)]
fn opaque<T: Copy>(value: T) -> T {
    #[cfg(gpu)]
    if const { size_of::<T>() == 4 } {
        // SAFETY: the assembly is empty, so the word is still the value's.
        return unsafe {
            crate::words::map_words!(value, |_, word| {
                let same;
                core::arch::asm!("// {}", inout(reg32) word => same, options(pure, nomem, nostack));
                same
            })
        };
    }
    value
}
