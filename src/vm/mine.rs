//! Tells what is the user's doing from what is a game's, for `--mine`.
//!
//! The user's code is that of the user's own packages, and the steps of a scenario. Whatever
//! happens while it is on the stack is its doing, however many of the game's functions lie between.
//! A replicated call takes that knowledge along to the other machine.

use super::{CHUNK, Frame, Host, Vm};
use crate::heap::ObjId;

impl<H: Host> Vm<H> {
    /// Whether an event that happens to `object` now is the user's.
    pub fn is_mine(&self, object: ObjId) -> bool {
        let is_own_object = object != ObjId::NONE && self.schema()[self.heap.class_of(object)].own;
        is_own_object || self.is_caused_by_user()
    }

    /// Whether the user's code has led to what happens now, on this machine or on another.
    pub fn is_caused_by_user(&self) -> bool {
        self.has_users_cause || self.has_user_code_on_stack()
    }

    pub(super) fn has_user_code_on_stack(&self) -> bool {
        self.frames.iter().any(|frame| self.runs_user_code(frame))
    }

    pub(super) fn runs_user_code(&self, frame: &Frame) -> bool {
        frame.function == CHUNK || self.schema().is_own(frame.function)
    }

    /// Runs `act`, which is the effect of a message. `is_mine` says whether the user's code sent
    /// it.
    pub fn with_remote_cause(&mut self, is_mine: bool, act: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.has_users_cause, is_mine);
        act(self);
        self.has_users_cause = outer;
    }
}
