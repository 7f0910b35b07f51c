//! Remembers where recent calls of `GotoState` have led.
//!
//! A change of state is **silent** if the state that is left has no `EndState`, and the new one no
//! `BeginState`. It then runs no script, and all about it follows from the program: which state the
//! name means, its dispatch table, and where its code begins. Looking those up costs as much as the
//! rest of the change, and actors go through the same few changes again and again.

use super::{CodePosition, Host, ScriptEvent, Vm};
use crate::heap::ObjId;
use crate::schema::{CallFlags, ClassId, StateId};
use crate::source::Name;

/// How many changes are remembered. Each has one place, and takes it from any other.
const PLACES: usize = 64;

/// All that decides where a `GotoState` leads, and whether it is silent.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ChangeKey {
    class: ClassId,
    /// The dispatch table of the state that is left.
    table: u32,
    name: Name,
}

/// Where a silent change leads.
#[derive(Clone, Copy)]
pub struct SilentChange {
    pub state: StateId,
    pub table: u32,
    /// The state's label `Begin`, if it has one.
    pub begin: Option<CodePosition>,
}

/// Recent changes. One that is not silent has `None`.
#[derive(Clone)]
pub struct KnownChanges([Option<(ChangeKey, Option<SilentChange>)>; PLACES]);

impl Default for KnownChanges {
    fn default() -> KnownChanges {
        KnownChanges([None; PLACES])
    }
}

impl<H: Host> Vm<H> {
    /// Where `object` gets by going to the state of that name, if it has one and that is silent.
    #[inline(always)]
    pub(super) fn silent_change(&mut self, object: ObjId, name: Name) -> Option<SilentChange> {
        let header = self.heap.header(object);
        let key = ChangeKey { class: header.class, table: header.table, name };
        let place = (key.class.0 ^ key.table ^ name.0) as usize % PLACES;
        match self.states.known_changes.0[place] {
            Some((known, change)) if known == key => change,
            _ => self.learn_change(key, place),
        }
    }

    #[cold]
    fn learn_change(&mut self, key: ChangeKey, place: usize) -> Option<SilentChange> {
        // A name that the program lacks is not remembered, since its id may be used again.
        let &(state, table) = self.schema()[key.class].states.get(&key.name)?;
        let runtime = &self.runtime;
        // The answer must hold for every object, so it is asked for one that skips no event.
        let may_run = |event: Option<ScriptEvent<()>>, table: u32| {
            event.is_some_and(|event| event.has_effect(&runtime.program, table, CallFlags::SPECIAL))
        };
        // `GotoState` gives these two names meanings of their own, even if a state is called so.
        let is_silent = !matches!(key.name, Name::AUTO | Name::NONE)
            && !may_run(runtime.end_state, key.table)
            && !may_run(runtime.begin_state, table);
        let begin = self.label_of(Some(state), Name::BEGIN);
        let change = is_silent.then_some(SilentChange { state, table, begin });
        self.states.known_changes.0[place] = Some((key, change));
        change
    }
}
