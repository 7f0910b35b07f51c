//! What a condition comes to on each kind of machine, and so which machines get past it.
//!
//! Only `Role`, `Level.NetMode`, `Level.Game` and literals are known. All else may be anything.
//! An expression is evaluated for the three kinds of machine at once, in three-valued logic, and a
//! machine is ruled out of a branch only if the condition is certain to fail there.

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
        /// A client, whose copy of the actor is taken to be a simulated proxy.
        const CLIENT = 1 << 0;
        const DEDICATED = 1 << 1;
        const LISTEN = 1 << 2;
    }
}

/// An expression's value on each machine, in the order of [`Machines`], where it is known.
/// A reference is 0 for `None` and 1 for anything else.
#[derive(Clone, Copy)]
pub struct MachineValues([Option<u32>; 3]);

impl MachineValues {
    pub const UNKNOWN: MachineValues = MachineValues([None; 3]);
    pub const ROLE: MachineValues =
        MachineValues([Some(ROLE_SIMULATED_PROXY), Some(ROLE_AUTHORITY), Some(ROLE_AUTHORITY)]);
    pub const REMOTE_ROLE: MachineValues = MachineValues([Some(ROLE_AUTHORITY), None, None]);
    pub const NET_MODE: MachineValues =
        MachineValues([Some(NM_CLIENT), Some(NM_DEDICATED_SERVER), Some(NM_LISTEN_SERVER)]);
    pub const GAME: MachineValues = MachineValues([Some(0), Some(1), Some(1)]);

    pub fn constant(word: u32) -> MachineValues {
        MachineValues([Some(word); 3])
    }

    /// The machines on which it may be `truth`.
    pub fn may_be(self, truth: bool) -> Machines {
        let values = Machines::all().iter().zip(self.0);
        values
            .filter(|(_, value)| value.is_none_or(|word| (word != 0) == truth))
            .map(|(machine, _)| machine)
            .collect()
    }

    /// The value after a conversion to `bool`, which makes anything but 0 into 1.
    pub fn as_bool(self) -> MachineValues {
        self.not().not()
    }

    /// The value after a cast to a subclass. The cast may fail, so only `None` stays certain.
    pub fn narrowed(self) -> MachineValues {
        MachineValues(self.0.map(|value| value.filter(|&word| word == 0)))
    }

    pub fn not(self) -> MachineValues {
        MachineValues(self.0.map(|value| value.map(|word| u32::from(word == 0))))
    }

    /// The value of `self && other`. One false operand decides it, even if the other is unknown.
    pub fn and(self, other: MachineValues) -> MachineValues {
        self.combine(other, |a, b| if a == Some(0) || b == Some(0) { Some(0) } else { a.and(b) })
    }

    pub fn or(self, other: MachineValues) -> MachineValues {
        self.not().and(other.not()).not()
    }

    pub fn compare(self, comparison: Comparison, other: MachineValues) -> MachineValues {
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
        other: MachineValues,
        each: impl Fn(Option<u32>, Option<u32>) -> Option<u32>,
    ) -> MachineValues {
        MachineValues(std::array::from_fn(|machine| each(self.0[machine], other.0[machine])))
    }
}
