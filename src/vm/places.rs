//! Names a place in state code so that it can be found again in scripts that have changed.
//!
//! State code has no locals, and stands still only at a label or in a latent call. So a place is a
//! label and, for a wait, which of the latent calls under that label it is in. A call is known by
//! its text, or by its number if the label has as many calls as before. So a wait survives both
//! new statements around it and new arguments.

use serde::{Deserialize, Serialize};

use super::{CodePosition, Host, Vm};
use crate::heap::ObjId;
use crate::schema::{Bytecode, FuncId, Op};
use crate::source::{Name, Source};
use crate::syntax;

/// A place in state code, by name. It is part of the format of saved worlds.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedPlace {
    /// The class and the state that declare the code, which the actor's own may inherit.
    class: String,
    state: String,
    label: String,
    /// The latent calls under the label, without comments and layout.
    waits: Vec<String>,
    stand: Stand,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Stand {
    AtLabel,
    InWait(u32),
    /// Only a prediction that was undone leaves state code anywhere else.
    Elsewhere,
}

/// What has become of a [`SavedPlace`].
#[derive(Clone)]
pub enum FoundPlace {
    Same(CodePosition),
    /// It is gone. The code starts again at this label, or else ends, as the note says.
    Gone(Option<CodePosition>, String),
}

impl<H: Host> Vm<H> {
    pub fn save_place(&self, CodePosition { function, pc }: CodePosition) -> SavedPlace {
        let schema = self.schema();
        let code = self.program().code(function);
        let is_waiting = pc > 0 && matches!(code.ops[pc as usize - 1], Op::Wait);
        let own_op = pc - u32::from(is_waiting);
        let labels = code.labels.iter().filter(|&&(_, start)| start <= own_op);
        let &(label, start) = labels.max_by_key(|&&(_, start)| start).unwrap_or(&(Name::BEGIN, 0));

        let waits = waits_from(code, start);
        let stand = match waits.iter().position(|&(after, _)| after == pc) {
            Some(index) => Stand::InWait(index as u32),
            None if start == pc => Stand::AtLabel,
            None => Stand::Elsewhere,
        };
        let (class, state) = self.declarers_of(function);
        SavedPlace {
            class: class.to_owned(),
            state: state.to_owned(),
            label: schema.text(label).to_owned(),
            waits: waits.into_iter().map(|(_, text)| text).collect(),
            stand,
        }
    }

    /// Finds a place in the code of the state that `object` is in.
    pub fn find_place(&self, object: ObjId, saved: &SavedPlace) -> FoundPlace {
        let SavedPlace { class, state, label, .. } = saved;
        let Some(start) = self.find_saved_label(object, saved, label) else {
            let begin = self.find_saved_label(object, saved, "Begin");
            let outcome = if begin.is_some() { "starts again at `Begin`" } else { "has ended" };
            let note =
                format!("`{class}.{state}` has no label `{label}` now, so its code {outcome}");
            return FoundPlace::Gone(begin, note);
        };

        let waits = waits_from(self.program().code(start.function), start.pc);
        let pc = match saved.stand {
            Stand::AtLabel => Some(start.pc),
            Stand::InWait(index) => matching_wait(&saved.waits, index as usize, &waits),
            Stand::Elsewhere => None,
        };
        if let Some(pc) = pc {
            return FoundPlace::Same(CodePosition { pc, ..start });
        }
        let note = format!(
            "the place where `{class}.{state}` was waiting is gone, so it starts again at `{label}`"
        );
        FoundPlace::Gone(Some(start), note)
    }

    /// The label in the code that `saved` was in, or else the one that a `Goto` would find.
    fn find_saved_label(
        &self,
        object: ObjId,
        saved: &SavedPlace,
        label: &str,
    ) -> Option<CodePosition> {
        let schema = self.schema();
        let label = schema.names.find(label)?;
        let mut found = Vec::new();
        for state in schema.chain(self.heap.header(object).state) {
            let Some(function) = schema[state].code else { continue };
            let labels = &self.program().code(function).labels;
            if let Some(&(_, pc)) = labels.iter().find(|&&(name, _)| name == label) {
                found.push(CodePosition { function, pc });
            }
        }
        let is_same_code = |position: &&CodePosition| {
            let (class, state) = self.declarers_of(position.function);
            class.eq_ignore_ascii_case(&saved.class) && state.eq_ignore_ascii_case(&saved.state)
        };
        found.iter().find(is_same_code).or(found.first()).copied()
    }

    /// The names of the class and the state that some state code is in.
    fn declarers_of(&self, code: FuncId) -> (&str, &str) {
        let schema = self.schema();
        let state = schema[code].state.map_or(Name::NONE, |state| schema[state].name);
        (schema.class_name(schema[code].class), schema.text(state))
    }
}

/// The latent calls from `start` up to the next label: where each goes on, and its text.
fn waits_from(code: &Bytecode, start: u32) -> Vec<(u32, String)> {
    let later_labels = code.labels.iter().map(|&(_, pc)| pc).filter(|&pc| pc > start);
    let end = later_labels.min().unwrap_or(code.ops.len() as u32);
    let mut waits = Vec::new();
    for pc in (start..end).filter(|&pc| matches!(code.ops[pc as usize], Op::Wait)) {
        let call = Source::new("", code.source.slice(code.sites[pc as usize].span));
        let tokens = syntax::essence(&call).into_iter().map(|span| call.slice(span));
        waits.push((pc + 1, tokens.collect::<String>().to_ascii_lowercase()));
    }
    waits
}

/// Where the wait goes on that was at `index` among the `old` ones.
fn matching_wait(old: &[String], index: usize, new: &[(u32, String)]) -> Option<u32> {
    let text = old.get(index)?;
    let count_in = |waits: &[String]| waits.iter().filter(|&other| other == text).count();
    let alike: Vec<u32> =
        new.iter().filter(|(_, other)| other == text).map(|&(pc, _)| pc).collect();
    if alike.len() == count_in(old) {
        return Some(alike[count_in(&old[..index])]);
    }
    let (pc, other) = new.get(index).filter(|_| new.len() == old.len())?;
    let callee = |call: &str| call.split('(').next().map(str::to_owned);
    (callee(other) == callee(text)).then_some(*pc)
}
