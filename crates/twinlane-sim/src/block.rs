//! A resident block: who waits where, and when they may go on.

use crate::thread::{Arrival, Values};
use crate::{Config, Error, ErrorKind, Site, coordinates};
use std::any::Any;
use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Able to run, with the place where it last stopped.
    Ready(Option<Site>),
    Waiting(&'static str, Site),
    Finished,
}

const BARRIER: &str = "a barrier";

/// A warp operation that some of its lanes have reached.
struct Meeting {
    warp: u32,
    operation: &'static str,
    site: Site,
    lanes: u64,
    arrived: u64,
    values: Vec<Option<Box<dyn Any>>>,
}

pub(crate) struct Block {
    pub rank: u64,
    pub index: [u32; 3],
    shape: [u32; 3],
    lanes: u32,
    states: Vec<State>,
    ready: u32,
    finished: u32,
    at_barrier: u32,
    votes: u32,
    /// Each thread's latest warp operation, with the lanes that it named.
    masks: Vec<Option<(&'static str, Site, u64)>>,
    meetings: Vec<Meeting>,
}

/// Threads that may run again, by rank, and what they receive.
pub(crate) type Released = (Vec<u32>, Values);

impl Block {
    pub fn new(rank: u64, config: &Config) -> Self {
        let threads = config.block_threads();
        Self {
            rank,
            index: coordinates(rank, config.grid),
            shape: config.block,
            lanes: config.lanes,
            states: vec![State::Ready(None); threads as usize],
            ready: threads,
            finished: 0,
            at_barrier: 0,
            votes: 0,
            masks: Vec::new(),
            meetings: Vec::new(),
        }
    }

    fn threads(&self) -> u32 {
        self.states.len() as u32
    }

    pub fn is_finished(&self) -> bool {
        self.finished == self.threads()
    }

    pub fn error(&self, kind: ErrorKind, message: String, thread: u32, site: Site) -> Error {
        Error::new(kind, message, self.index, coordinates(thread.into(), self.shape), site)
    }

    pub fn pause(&mut self, thread: u32, site: Site) {
        self.states[thread as usize] = State::Ready(Some(site));
    }

    pub fn finish(&mut self, thread: u32) {
        self.states[thread as usize] = State::Finished;
        self.ready -= 1;
        self.finished += 1;
    }

    fn wait(&mut self, thread: u32, what: &'static str, site: Site) {
        self.states[thread as usize] = State::Waiting(what, site);
        self.ready -= 1;
    }

    fn release(&mut self, threads: Vec<u32>, site: Site, values: Values) -> Released {
        threads.iter().for_each(|&thread| self.pause(thread, site));
        self.ready += threads.len() as u32;
        (threads, values)
    }

    pub fn reach_barrier(&mut self, thread: u32, vote: bool, site: Site) -> Option<Released> {
        self.wait(thread, BARRIER, site);
        self.at_barrier += 1;
        self.votes += u32::from(vote);
        let here = State::Waiting(BARRIER, site);
        if self.at_barrier < self.threads() || self.states.iter().any(|state| *state != here) {
            return None;
        }
        self.at_barrier = 0;
        let count: Box<dyn Any> = Box::new(std::mem::take(&mut self.votes));
        Some(self.release((0..self.threads()).collect(), site, Values::from([Some(count)])))
    }

    pub fn reach_meeting(
        &mut self,
        thread: u32,
        arrival: Arrival,
        site: Site,
    ) -> Result<Option<Released>, Error> {
        let Arrival { operation, lanes, value } = arrival;
        let (warp, lane) = (thread / self.lanes, thread % self.lanes);
        let first = warp * self.lanes;
        let present = (self.threads() - first).min(self.lanes);
        let misuse = |message| Err(self.error(ErrorKind::Misuse, message, thread, site));
        if lanes >> lane & 1 == 0 {
            return misuse(format!(
                "lane {lane} is missing from its own mask {lanes:#x} in {operation}"
            ));
        }
        if lanes.ilog2() >= present {
            return misuse(format!(
                "{operation} needs lanes {lanes:#x}, but this partial warp has only {present}"
            ));
        }

        let same =
            |m: &Meeting| (m.warp, m.lanes, m.operation, m.site) == (warp, lanes, operation, site);
        let at = self.meetings.iter().position(same).unwrap_or_else(|| {
            let values = (0..present).map(|_| None).collect();
            self.meetings.push(Meeting { warp, operation, site, lanes, arrived: 0, values });
            self.meetings.len() - 1
        });
        self.wait(thread, operation, site);
        self.masks.resize(self.states.len(), None);
        self.masks[thread as usize] = Some((operation, site, lanes));
        let meeting = &mut self.meetings[at];
        meeting.values[lane as usize] = Some(value);
        meeting.arrived |= 1 << lane;
        if meeting.arrived != lanes {
            return Ok(None);
        }
        let values = self.meetings.swap_remove(at).values.into();
        let threads = (0..present).filter(|lane| lanes >> lane & 1 == 1).map(|lane| first + lane);
        Ok(Some(self.release(threads.collect(), site, values)))
    }

    /// Fails if threads wait and none is left that could release them.
    pub fn check_progress(&self) -> Result<(), Error> {
        if self.ready > 0 {
            return Ok(());
        }
        if let Some(error) = self.meetings.iter().find_map(|meeting| self.disagreement(meeting)) {
            return Err(error);
        }
        let waiter = self.states.iter().zip(0..).find_map(|(state, thread)| match *state {
            State::Waiting(what, site) => Some((thread, what, site)),
            _ => None,
        });
        let Some((thread, what, site)) = waiter else { return Ok(()) };
        let (kind, cause) = match self.finished {
            0 => (
                ErrorKind::Deadlock,
                "deadlock: every thread of the block waits for another".into(),
            ),
            _ => (ErrorKind::Divergence, format!("only some threads reach {what}")),
        };
        Err(self.error(kind, format!("{cause}{}", self.whereabouts()), thread, site))
    }

    /// The error if a lane that `meeting` lacks came to the same operation with another mask.
    fn disagreement(&self, meeting: &Meeting) -> Option<Error> {
        let Meeting { warp, operation, site, lanes, arrived, .. } = *meeting;
        let first = warp * self.lanes;
        let (lane, other) = (0..self.lanes)
            .filter(|lane| (lanes & !arrived) >> lane & 1 == 1)
            .find_map(|lane| {
                let (its_operation, its_site, other) = self.masks[(first + lane) as usize]?;
                ((its_operation, its_site) == (operation, site) && other != lanes)
                    .then_some((lane, other))
            })?;
        let message = format!(
            "the masks of {operation} disagree: this lane gives {lanes:#x}, and lane {lane} gives {other:#x}"
        );
        Some(self.error(ErrorKind::Misuse, message, first + arrived.trailing_zeros(), site))
    }

    /// A line for each place where threads are.
    pub fn whereabouts(&self) -> String {
        let mut places: Vec<(State, u64, usize)> = Vec::new();
        for (state, thread) in self.states.iter().zip(0..) {
            match places.iter_mut().find(|(place, ..)| place == state) {
                Some((.., count)) => *count += 1,
                None => places.push((*state, thread, 1)),
            }
        }
        let mut text = String::new();
        for (state, first, count) in places {
            let doing = match state {
                State::Ready(None) => "not started".into(),
                State::Ready(Some(site)) => format!("running at {}:{}", site.file(), site.line()),
                State::Waiting(what, site) => {
                    format!("waiting in {what} at {}:{}", site.file(), site.line())
                }
                State::Finished => "finished".into(),
            };
            let [x, y, z] = coordinates(first, self.shape);
            let _ = write!(text, "\n  {count} {doing}, from thread ({x}, {y}, {z})");
        }
        text
    }
}
