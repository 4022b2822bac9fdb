//! AMD's recipes for warp collectives.
//!
//! DPP moves values within a row of 16 lanes as part of the arithmetic. Across rows CDNA has DPP
//! broadcasts and RDNA has `v_permlanex16`. Only a general shuffle needs `ds_bpermute`, which goes
//! through the LDS hardware.
//!
//! The launch's contract has every lane arrive, which is what each unsafe call here relies on.

use super::control::*;
use super::{Amdgcn, dpp, ds_bpermute, readlane};
use crate::Plain;
use crate::backend::{Backend, Shuffle};
use crate::warp::{LaneMask, Operator, lane, size};
use crate::words::{Words, map_words, same_bits};

#[inline(always)]
#[track_caller]
pub fn shuffle(how: Shuffle, lanes: u64, word: u32, operand: u32, width: u32) -> (u32, bool) {
    let (lane, last) = (lane(), width - 1);
    let (source, in_range) = match how {
        Shuffle::Index => (lane & !last | operand, true),
        Shuffle::Up => (lane.wrapping_sub(operand), lane & last >= operand),
        Shuffle::Down => (lane + operand, (lane & last) + operand <= last),
        Shuffle::Xor => (lane ^ operand, true),
    };
    // SAFETY: the launch's contract. The instruction takes a byte address.
    (unsafe { ds_bpermute(lanes, 4 * if in_range { source } else { lane }, word) }, in_range)
}

/// Takes the lowest lane that is not yet matched, and finds its equals, until none is left.
#[inline(always)]
#[track_caller]
pub fn match_any<T: Plain>(lanes: u64, value: T) -> u64 {
    let (mut unmatched, mut mine) = (lanes, 0);
    while unmatched != 0 {
        let leader = unmatched.trailing_zeros();
        // SAFETY: the launch's contract, and every word is the leader's. Part of a wave cannot use
        // `readlane`, because another part may be here too, with another leader.
        let theirs = unsafe {
            map_words!(value, |_, word| match lanes == LaneMask::all().bits() {
                true => readlane(lanes, word, leader),
                false => ds_bpermute(lanes, 4 * leader, word),
            })
        };
        let same = same_bits(value, theirs);
        let equals = Amdgcn::ballot(lanes, same);
        mine = if same { equals } else { mine };
        unmatched &= !equals;
    }
    mine
}

/// A DPP move of a whole value, in a full wave. A lane that reads nothing gets `old`.
#[inline(always)]
#[track_caller]
fn moved<const CONTROL: u32, const ROWS: u32, T: Copy>(old: T, value: T) -> T {
    let old = Words::new(old);
    // SAFETY: the launch's contract, and the words are all one lane's or all `old`'s.
    unsafe {
        map_words!(value, |index, word| dpp::<CONTROL, ROWS, 15>(
            LaneMask::all().bits(),
            old.get(index),
            word
        ))
    }
}

/// A DPP move in which every lane has a source. LLVM folds it into the next instruction only when
/// `old` is zero.
#[inline(always)]
#[track_caller]
fn permuted<const CONTROL: u32, T: Copy>(value: T) -> T {
    // SAFETY: the launch's contract, and every word is one lane's.
    unsafe { map_words!(value, |_, word| dpp::<CONTROL, 15, 15>(LaneMask::all().bits(), 0, word)) }
}

/// The value of the last lane of the other row of 32.
#[inline(always)]
#[track_caller]
fn other_rows_last<T: Copy>(value: T) -> T {
    let lanes = LaneMask::all().bits();
    // SAFETY: the launch's contract, and every word is one lane's.
    unsafe {
        map_words!(value, |_, word| match_chip! {
            permlane => super::permlanex16(lanes, word, u64::MAX),
            _ => ds_bpermute(lanes, 4 * (lane() ^ 16 | 15), word),
        })
    }
}

/// A butterfly, after each step of which all lanes of a part hold its result. Any lane of the
/// neighbouring part will then do as the source, which lets a mirror stand in for an xor.
#[inline(always)]
#[track_caller]
pub fn reduce<T: Copy, O: Operator<T>>(mut value: T, width: u32, operator: O) -> T {
    let lane = lane();
    macro_rules! step {
        ($part:literal, $other:expr) => {
            if width > $part {
                let other = $other;
                let (earlier, later) =
                    if O::BUILTIN || lane & $part != 0 { (other, value) } else { (value, other) };
                value = operator.apply(earlier, later);
            }
        };
    }
    step!(1, permuted::<{ quad_perm([1, 0, 3, 2]) }, T>(value));
    step!(2, permuted::<{ quad_perm([2, 3, 0, 1]) }, T>(value));
    step!(4, permuted::<ROW_HALF_MIRROR, T>(value));
    step!(8, permuted::<ROW_MIRROR, T>(value));
    if width < 64 {
        step!(16, other_rows_last(value));
        return value;
    }
    let total = scan_rows(value, width, operator);
    // SAFETY: the launch's contract, and every word is the last lane's.
    unsafe { map_words!(total, |_, word| readlane(u64::MAX, word, size() - 1)) }
}

/// Combines `value` with an earlier lane's where `applies`. With an identity for the other lanes
/// to read, no lane needs a condition.
#[inline(always)]
#[track_caller]
fn take_earlier<const CONTROL: u32, const ROWS: u32, T: Copy>(
    value: T,
    applies: bool,
    identity: Option<T>,
    operator: impl Operator<T>,
) -> T {
    let earlier = moved::<CONTROL, ROWS, T>(identity.unwrap_or(value), value);
    if identity.is_some() || applies { operator.apply(earlier, value) } else { value }
}

/// Adds to each lane's value the totals of the earlier rows, which their last lanes hold.
#[inline(always)]
#[track_caller]
fn scan_rows<T: Copy>(mut value: T, width: u32, operator: impl Operator<T>) -> T {
    let lane = lane();
    match_chip! {
        dpp_wave => {
            if width > 16 {
                value = take_earlier::<ROW_BCAST_15, 0b1010, T>(value, lane & 16 != 0, operator.identity(), operator);
            }
            if width > 32 {
                value = take_earlier::<ROW_BCAST_31, 0b1100, T>(value, lane >= 32, operator.identity(), operator);
            }
        }
        _ => {
            if width > 16 {
                let earlier = other_rows_last(value);
                value = if lane >= 16 { operator.apply(earlier, value) } else { value };
            }
        }
    }
    value
}

#[inline(always)]
#[track_caller]
pub fn inclusive_scan<T: Copy>(mut value: T, width: u32, operator: impl Operator<T>) -> T {
    // A shift stops at the start of a row, but not at that of a narrower segment.
    let (place, identity) = (lane() % width.min(16), operator.identity().filter(|_| width >= 16));
    macro_rules! steps {
        ($($count:literal)*) => {$(
            if width > $count {
                value = take_earlier::<{ row_shr($count) }, 15, T>(value, place >= $count, identity, operator);
            }
        )*};
    }
    steps!(1 2 4 8);
    scan_rows(value, width, operator)
}
