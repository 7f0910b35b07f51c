//! Goes back from a call or a value that has arrived to the line that sent it.
//!
//! The trace says when a call left its machine, so that is found exactly. A value is traced to the
//! server's last change to it that had the time to arrive.

use std::sync::Arc;

use super::Debugger;
use super::search::{Breakpoints, DataWatch, Goal, StopCause, Stride};
use crate::heap::ObjId;
use crate::schema::FieldId;
use crate::sim::Record;
use crate::trace::{EventData, Sender};

impl Debugger {
    /// Goes to the sender of the innermost replicated call in progress. If there is none, or a
    /// `variable` is named, it goes to where the server set that or the actor's latest new value.
    pub fn go_to_sender(&mut self, variable: Option<&str>) -> Result<StopCause, String> {
        let halt = self.halt.as_ref().ok_or("The run has not stopped.")?;
        let world = halt.worlds[halt.machine].as_ref().ok_or("This machine has no world.")?;
        let watched = self.breakpoints.variables.iter().find(|it| it.machine == halt.machine);
        let this = halt.calls.first().map(|call| call.this).or(watched.map(|it| it.object));
        let this = this.ok_or("No script is running here.")?;
        let found = if let Some(name) = variable {
            let field = world.schema().find_property(world.heap.class_of(this), name);
            self.find_write(this, field.ok_or(format!("This actor has no variable `{name}`."))?)
        } else if let Some(watched) = watched.filter(|_| halt.calls.is_empty()) {
            self.find_write(this, watched.field)
        } else {
            self.find_call().or_else(|| self.find_write(this, self.latest_arrival(this)?))
        };
        let (count, cause) = found.ok_or("No other machine has sent anything that leads here.")?;
        self.halt = self.replay.halt_at(count);
        Ok(cause)
    }

    /// What has happened to an actor on the stopped machine, latest first.
    fn history(&self, actor: ObjId) -> Option<impl Iterator<Item = &Record>> {
        let halt = self.halt.as_ref()?;
        let name = halt.worlds[halt.machine].as_ref()?.heap.name_text(actor);
        let records = self.trace_so_far().iter().rev();
        Some(records.filter(move |it| it.machine.index() == halt.machine && it.event.actor == name))
    }

    fn latest_arrival(&self, actor: ObjId) -> Option<FieldId> {
        self.history(actor)?.find_map(|record| match &record.event.data {
            EventData::Value(value) => Some(value.field),
            _ => None,
        })
    }

    fn find_call(&mut self) -> Option<(u64, StopCause)> {
        let halt = self.halt.as_ref()?;
        let (schema, call) = (&self.replay.plan.game.program().schema, halt.calls.last()?);
        let name = schema[call.place.function?].name;
        let sender_of = |record: &Record| match record.event.data {
            EventData::Call { function, sender } if schema[function].name == name => sender,
            _ => None,
        };
        let now = self.history(call.this)?.take_while(|record| record.time == halt.time);
        let senders: Vec<Sender> = now.filter_map(sender_of).collect();
        let sender = *senders.first()?;
        // Several such calls may have left in one tick, and they arrive in that order.
        let position = senders.iter().filter(|other| other.sent == sender.sent).count() - 1;

        let actor = halt.worlds[halt.machine].as_ref()?.heap.name_text(call.this).into_owned();
        let mut goal = Goal::new(Breakpoints::default(), Stride::Continue, None, Arc::default());
        goal.sent_call = Some((sender.machine as usize, actor, name));
        goal.deadline = Some(sender.sent);
        let last = self.replay.last_before(halt.count, goal.clone())?;
        // The stop there leaves a bookmark just before its instant, so that is the last stretch.
        self.replay.halt_at(last.0);
        self.replay.all_in_last_stretch(last.0 + 1, &goal).into_iter().nth(position).or(Some(last))
    }

    fn find_write(&mut self, copy: ObjId, field: FieldId) -> Option<(u64, StopCause)> {
        let halt = self.halt.as_ref()?;
        let client = self.replay.plan.scenario.clients.get(halt.machine.checked_sub(1)?)?;
        let here = DataWatch { machine: halt.machine, object: copy, field };
        let wanted = here.text_in(halt.worlds[halt.machine].as_ref()?)?;
        let original = DataWatch { machine: 0, object: halt.counterpart(copy, 0)?, field };
        let breakpoints = Breakpoints { variables: vec![original], ..Breakpoints::default() };
        let mut goal = Goal::new(breakpoints, Stride::Continue, None, Arc::default());
        goal.deadline = Some(halt.time - client.link.latency);

        // A value that was rounded on its way equals none of the server's.
        let mut changes = self.replay.all_in_last_stretch(halt.count, &goal);
        let is_same = |cause: &StopCause| match cause {
            StopCause::Change { value, .. } => *value == wanted,
            _ => false,
        };
        match changes.iter().rposition(|(_, cause)| is_same(cause)) {
            Some(index) => Some(changes.swap_remove(index)),
            None => changes.pop(),
        }
    }
}
