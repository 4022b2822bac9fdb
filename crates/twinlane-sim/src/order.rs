//! The order in which blocks start and threads take turns.

use fastrand::Rng;

/// Every rank below `count` once, in a seeded order and in constant memory.
pub(crate) fn shuffled(count: u64, rng: &mut Rng) -> impl Iterator<Item = u64> + use<> {
    let start = rng.u64(..count);
    let stride = loop {
        let stride = rng.u64(1..=count);
        if gcd(stride, count) == 1 {
            break stride;
        }
    };
    (0..count).map(move |n| {
        ((u128::from(n) * u128::from(stride) + u128::from(start)) % u128::from(count)) as u64
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The threads that can run. Each gets one turn a round, so none starves, in an order drawn anew.
pub(crate) struct Rounds<T> {
    this: Vec<T>,
    next: Vec<T>,
}

impl<T> Rounds<T> {
    pub fn new() -> Self {
        Self { this: Vec::new(), next: Vec::new() }
    }

    pub fn push(&mut self, thread: T) {
        self.next.push(thread);
    }

    pub fn pop(&mut self, rng: &mut Rng) -> Option<T> {
        if self.this.is_empty() {
            std::mem::swap(&mut self.this, &mut self.next);
        }
        let waiting = self.this.len() as u32;
        (waiting > 0).then(|| self.this.swap_remove(rng.u32(..waiting) as usize))
    }
}

/// The steps in one turn. Short turns open races; long ones let a thread run far ahead.
pub(crate) fn turn_length(rng: &mut Rng) -> u32 {
    let longest = 1 << rng.u32(..7);
    rng.u32(1..=longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_starts_once() {
        let mut rng = Rng::with_seed(1);
        for count in 1..200 {
            let mut ranks: Vec<_> = shuffled(count, &mut rng).collect();
            ranks.sort_unstable();
            assert_eq!(ranks, (0..count).collect::<Vec<_>>());
        }
    }
}
