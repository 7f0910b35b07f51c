//! Tells the server which of its numbered messages have arrived.
//!
//! Sequence numbers are kept as runs without gaps. An acknowledgement is a datagram and may be
//! lost, so each one repeats the latest runs. Nothing is sent while nothing new has arrived.

use std::collections::BTreeMap;

use crate::net::message::{Sequence, ToServer};

/// How many runs are kept to be repeated, once they have been acknowledged.
const RUNS_REPEATED: usize = 8;

/// The most runs in one acknowledgement, which is as many as the server looks at.
const RUNS_SENT_MAX: usize = 32;

#[derive(Clone, Default)]
pub struct Acknowledgements {
    /// The last sequence number of each run, by its first.
    runs: BTreeMap<Sequence, Sequence>,
    /// Something has arrived since the last acknowledgement.
    is_due: bool,
}

impl Acknowledgements {
    /// Notes an arrival, and joins it to the runs on either side of it.
    pub fn record(&mut self, sequence: Sequence) {
        let last = self.runs.remove(&sequence.wrapping_add(1)).unwrap_or(sequence);
        if let Some((_, end)) = self.runs.range_mut(..=sequence).next_back()
            && end.saturating_add(1) >= sequence
        {
            *end = last.max(*end);
        } else {
            self.runs.insert(sequence, last);
        }
        self.is_due = true;
    }

    /// The acknowledgement to send in this tick, if one is due.
    pub fn take_message(&mut self) -> Option<ToServer> {
        if !self.is_due {
            return None;
        }
        self.is_due = false;
        let newest = self.runs.iter().rev().take(RUNS_SENT_MAX);
        let runs = newest.map(|(&first, &last)| (last, last - first)).collect();
        while self.runs.len() > RUNS_REPEATED {
            self.runs.pop_first();
        }
        Some(ToServer::Acknowledge(runs))
    }
}
