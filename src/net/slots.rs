//! A small sorted map, keyed by the number of a slot in an actor's `Layout`.
//!
//! A server has two of these for each actor and client, and nearly all hold one entry or none. So
//! the entries are a sorted vector, whose first few take no allocation.

use smallvec::SmallVec;

/// A map that iterates in the order of its slots, and holds `N` entries without allocating.
#[derive(Clone)]
pub struct SlotMap<T, const N: usize>(SmallVec<[(u32, T); N]>);

impl<T, const N: usize> Default for SlotMap<T, N> {
    fn default() -> SlotMap<T, N> {
        SlotMap(SmallVec::new())
    }
}

impl<T, const N: usize> SlotMap<T, N> {
    #[inline]
    fn find(&self, slot: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&slot, |&(slot, _)| slot as usize)
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Option<&T> {
        Some(&self.0[self.find(slot).ok()?].1)
    }

    #[inline(always)]
    pub fn insert(&mut self, slot: usize, value: T) {
        if self.0.last().is_none_or(|&(last, _)| (last as usize) < slot) {
            return self.0.push((slot as u32, value));
        }
        match self.find(slot) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (slot as u32, value)),
        }
    }

    pub fn remove(&mut self, slot: usize) {
        if let Ok(at) = self.find(slot) {
            self.0.remove(at);
        }
    }

    /// It is written out because `SmallVec::retain` is not inlined, and this runs for every update.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &mut T) -> bool) {
        let entries = self.0.as_mut_slice();
        let mut kept = 0;
        for at in 0..entries.len() {
            let (slot, value) = &mut entries[at];
            if keep(*slot as usize, value) {
                if kept != at {
                    entries.swap(kept, at);
                }
                kept += 1;
            }
        }
        self.0.truncate(kept);
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().map(|(slot, value)| (*slot as usize, value))
    }

    #[inline]
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    /// Whether its slots are these, in this order.
    #[inline]
    pub fn has_just(&self, slots: &[u32]) -> bool {
        let entries = self.0.as_slice();
        entries.len() == slots.len() && entries.iter().zip(slots).all(|(it, &slot)| it.0 == slot)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
