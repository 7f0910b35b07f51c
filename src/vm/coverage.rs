//! Counts which of the user's code runs, and which replicated members reach this machine.
//!
//! Only a program that was compiled for coverage has counters. A world may end in any tick, so its
//! driver takes the counts after each one. That costs no more than the counters that the tick met.

use super::{Host, Vm};
use crate::schema::RuleId;
use crate::source::{Name, Set};

/// What one machine has counted since its driver last asked.
#[derive(Clone)]
pub struct RecentCoverage {
    /// By counter.
    hits: Box<[u64]>,
    /// Its first `met_len` items are the counters that have hits. There is room for one more than
    /// all, so that counting needs no branch.
    met: Box<[u32]>,
    met_len: usize,
    crossed: Set<(RuleId, Name)>,
}

impl RecentCoverage {
    pub fn new(counters: usize) -> RecentCoverage {
        RecentCoverage {
            hits: vec![0; counters].into(),
            met: vec![0; counters + 1].into(),
            met_len: 0,
            crossed: Set::default(),
        }
    }

    #[inline(always)]
    pub fn count(&mut self, counter: u32) {
        let hits = &mut self.hits[counter as usize];
        self.met[self.met_len] = counter;
        self.met_len += usize::from(*hits == 0);
        *hits += 1;
    }
}

/// What has run in any number of worlds of one program.
#[derive(Clone, Default)]
pub struct CoverageCounts {
    /// By counter: how often it was met on a server, and how often on a client.
    hits: Vec<[u64; 2]>,
    /// The variables and functions that have come over the network, each with its statement in a
    /// replication block.
    pub crossed: Set<(RuleId, Name)>,
}

impl CoverageCounts {
    /// How often a counter was met on a server, and how often on a client.
    pub fn hits(&self, counter: usize) -> [u64; 2] {
        self.hits.get(counter).copied().unwrap_or_default()
    }

    pub fn has_met(&self, counter: usize) -> bool {
        self.hits(counter) != [0; 2]
    }

    pub fn merge(&mut self, other: &CoverageCounts) {
        self.hits.resize(self.hits.len().max(other.hits.len()), [0; 2]);
        for (hits, [on_server, on_client]) in self.hits.iter_mut().zip(&other.hits) {
            *hits = [hits[0] + on_server, hits[1] + on_client];
        }
        self.crossed.extend(&other.crossed);
    }
}

impl<H: Host> Vm<H> {
    /// Notes that a value or a call has arrived.
    #[inline]
    pub fn note_crossing(&mut self, rule: Option<RuleId>, member: Name) {
        if !self.runtime.program.counters.is_empty()
            && let Some(rule) = rule
        {
            self.coverage.crossed.insert((rule, member));
        }
    }

    /// Adds to `counts` what has run since this was last called.
    pub fn take_coverage(&mut self, is_client: bool, counts: &mut CoverageCounts) {
        if self.runtime.program.counters.is_empty() {
            return;
        }
        let RecentCoverage { hits, met, met_len, crossed } = &mut self.coverage;
        counts.hits.resize(hits.len(), [0; 2]);
        for &counter in &met[..std::mem::take(met_len)] {
            let counter = counter as usize;
            counts.hits[counter][usize::from(is_client)] += std::mem::take(&mut hits[counter]);
        }
        counts.crossed.extend(crossed.drain());
    }
}
