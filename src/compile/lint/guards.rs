//! What a condition comes to on each kind of machine, and so which machines get past it.
//!
//! Only `Role`, `Level.NetMode`, `Level.Game` and literals are known. All else may be anything.

use crate::compile::tree::Comparison;

pub const ROLE_NONE: u32 = 0;
pub const ROLE_DUMB_PROXY: u32 = 1;
pub const ROLE_SIMULATED_PROXY: u32 = 2;
const ROLE_AUTHORITY: u32 = 4;

const NM_DEDICATED_SERVER: u32 = 1;
const NM_LISTEN_SERVER: u32 = 2;
const NM_CLIENT: u32 = 3;

bitflags::bitflags! {
    /// The machines that may reach a place. One without `CLIENT` is server-only.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Machines: u8 {
        /// With a simulated proxy of the actor.
        const CLIENT = 1 << 0;
        const DEDICATED = 1 << 1;
        const LISTEN = 1 << 2;
    }
}

/// An expression's value on each machine, in the order of [`Machines`], where it is known.
/// A reference is 0 for `None` and 1 for anything else.
#[derive(Clone, Copy)]
pub struct Known([Option<u32>; 3]);

impl Known {
    pub const NOTHING: Known = Known([None; 3]);
    pub const ROLE: Known =
        Known([Some(ROLE_SIMULATED_PROXY), Some(ROLE_AUTHORITY), Some(ROLE_AUTHORITY)]);
    pub const REMOTE_ROLE: Known = Known([Some(ROLE_AUTHORITY), None, None]);
    pub const NET_MODE: Known =
        Known([Some(NM_CLIENT), Some(NM_DEDICATED_SERVER), Some(NM_LISTEN_SERVER)]);
    pub const GAME: Known = Known([Some(0), Some(1), Some(1)]);

    pub fn constant(word: u32) -> Known {
        Known([Some(word); 3])
    }

    /// The machines on which it may be `truth`.
    pub fn may_be(self, truth: bool) -> Machines {
        let values = Machines::all().iter().zip(self.0);
        values
            .filter(|(_, value)| value.is_none_or(|word| (word != 0) == truth))
            .map(|(machine, _)| machine)
            .collect()
    }

    pub fn as_bool(self) -> Known {
        self.not().not()
    }

    /// After a cast to a subclass, which keeps only `None` for certain.
    pub fn narrowed(self) -> Known {
        Known(self.0.map(|value| value.filter(|&word| word == 0)))
    }

    pub fn not(self) -> Known {
        Known(self.0.map(|value| value.map(|word| u32::from(word == 0))))
    }

    pub fn and(self, other: Known) -> Known {
        self.combine(other, |a, b| if a == Some(0) || b == Some(0) { Some(0) } else { a.and(b) })
    }

    pub fn or(self, other: Known) -> Known {
        self.not().and(other.not()).not()
    }

    pub fn compare(self, comparison: Comparison, other: Known) -> Known {
        self.combine(other, |a, b| {
            let order = (a? as i32).cmp(&(b? as i32));
            Some(u32::from(match comparison {
                Comparison::Less => order.is_lt(),
                Comparison::LessOrEqual => order.is_le(),
                Comparison::Greater => order.is_gt(),
                Comparison::GreaterOrEqual => order.is_ge(),
                Comparison::Equal => order.is_eq(),
                Comparison::NotEqual => order.is_ne(),
            }))
        })
    }

    fn combine(
        self,
        other: Known,
        each: impl Fn(Option<u32>, Option<u32>) -> Option<u32>,
    ) -> Known {
        Known(std::array::from_fn(|machine| each(self.0[machine], other.0[machine])))
    }
}
