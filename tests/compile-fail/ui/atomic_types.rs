use twinlane::prelude::*;

fn wrong_types(float: &Atomic<f32>, signed: &Atomic<i32>, flag: &Atomic<bool>, wide: &Atomic<u128>) {
    float.fetch_or(1.0, Relaxed);
    signed.fetch_inc(7, Relaxed);
    flag.fetch_add(true, Relaxed);
    wide.fetch_add(1, Relaxed);
}

fn main() {}
