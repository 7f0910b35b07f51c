//! Counts which of the user's code runs, and which replicated members reach this machine.
//!
//! Only a program that was compiled for coverage has counters. A world may end in any tick, so its
//! driver takes the counts after each one. That costs no more than the counters that the tick met.

use super::{Host, Vm, work};
use crate::schema::RuleId;
use crate::source::{Map, Name, Set};

/// What one machine has counted since its driver last asked.
#[derive(Clone, Default)]
pub struct RecentCoverage {
    hits: Map<u32, u64>,
    crossed: Set<(RuleId, Name)>,
}

/// What has run in any number of worlds of one program.
#[derive(Clone, Default)]
pub struct CoverageCounts {
    /// By counter: how often it was met on a server, and how often on a client.
    hits: Map<u32, [u64; 2]>,
    /// The variables and functions that have come over the network, each with its statement in a
    /// replication block.
    pub crossed: Set<(RuleId, Name)>,
}

impl CoverageCounts {
    /// How often a counter was met on a server, and how often on a client.
    pub fn hits(&self, counter: usize) -> [u64; 2] {
        self.hits.get(&(counter as u32)).copied().unwrap_or_default()
    }

    pub fn merge(&mut self, other: &CoverageCounts) {
        for (&counter, [on_server, on_client]) in &other.hits {
            let hits = self.hits.entry(counter).or_default();
            *hits = [hits[0] + on_server, hits[1] + on_client];
        }
        self.crossed.extend(&other.crossed);
    }
}

impl<H: Host> Vm<H> {
    pub(super) fn count(&mut self, counter: u32) {
        *self.coverage.hits.entry(counter).or_default() += 1;
        // Counting is no work of the script's, and must not bring it nearer to a runaway.
        self.budget.left.work += work::SLOW_OP as i64;
    }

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
        let RecentCoverage { hits, crossed } = std::mem::take(&mut self.coverage);
        for (counter, hits) in hits {
            counts.hits.entry(counter).or_default()[usize::from(is_client)] += hits;
        }
        counts.crossed.extend(crossed);
    }
}
