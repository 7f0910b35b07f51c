//! Follows one variable of one actor to one client, and puts what becomes of it into words.
//!
//! It speaks when the server's value changes, when the reason for holding it back changes, when it
//! is sent or lost, and when it arrives. The repeats that only wait for an acknowledgement are left
//! out.

use crate::net::Standing;
use crate::sim::link::Fate;
use crate::sim::origins::Attempt;
use crate::time::Time;
use crate::trace::{Reason, ScriptPlace};

/// One thing to say about a variable.
#[derive(Clone)]
pub struct Remark {
    pub reason: Reason,
    /// The value that it is about.
    pub value: String,
    pub words: String,
    /// The part of a condition that is the cause.
    pub term: Option<ScriptPlace>,
}

impl Remark {
    fn new(reason: Reason, value: &str, words: impl Into<String>) -> Remark {
        Remark { reason, value: value.to_owned(), words: words.into(), term: None }
    }
}

/// A value that is on its way.
#[derive(Clone)]
struct InFlight {
    value: String,
    sent: Time,
    arrival: Time,
}

#[derive(Clone, Default)]
pub struct FollowedVariable {
    /// The server's value, and what it was last said to be held back by.
    value: Option<String>,
    obstacle: Option<String>,
    /// The client's present copy has been sent a value.
    was_sent: bool,
    /// In the order in which they were sent.
    in_flight: Vec<InFlight>,
    /// The client's value after its latest tick.
    copy: Option<String>,
}

impl FollowedVariable {
    pub fn is_present_value(&self, value: &str) -> bool {
        self.value.as_deref() == Some(value)
    }

    /// The server has just put `value` into a packet.
    pub fn sent(
        &mut self,
        value: String,
        fate: Fate,
        attempt: Attempt,
        now: Time,
    ) -> Option<Remark> {
        if attempt == Attempt::Repeat {
            if let Some((latest, arrival)) = self.in_flight.last_mut().zip(fate.arrival()) {
                latest.arrival = latest.arrival.min(arrival);
            }
            return self.held(value, Standing::Current, now);
        }
        let (reason, words) = match (attempt, fate) {
            (Attempt::First, Fate::Arrives(_)) => (Reason::Sent, "is sent"),
            (Attempt::First, Fate::Lost) => (Reason::Lost, "is sent, and its packet is lost"),
            (_, Fate::Lost) => (Reason::Lost, "is sent again, and its packet is lost again"),
            (_, _) => (Reason::SentAgain, "was lost, and is sent again"),
        };
        if let Some(arrival) = fate.arrival() {
            self.in_flight.push(InFlight { value: value.clone(), sent: now, arrival });
        }
        let remark = Remark::new(reason, &value, words);
        (self.value, self.obstacle, self.was_sent) = (Some(value), None, true);
        Some(remark)
    }

    /// The server has ended a tick without sending anything new of the variable.
    pub fn held(&mut self, value: String, standing: Standing, now: Time) -> Option<Remark> {
        let has_changed = self.value.as_ref() != Some(&value);
        // The end of an actor's updates is no news about a value that the client has.
        let is_obstacle = !matches!(standing, Standing::Current | Standing::Detached(_));
        self.was_sent &= !matches!(standing, Standing::NotRelevant(_));
        let remark = self.describe(&value, standing, now);
        let obstacle = is_obstacle.then(|| remark.words.clone());
        let is_news = has_changed || obstacle != self.obstacle;
        (self.value, self.obstacle) = (Some(value), obstacle);
        is_news.then_some(remark)
    }

    fn describe(&self, value: &str, standing: Standing, now: Time) -> Remark {
        let unsent = |reason, why: &str| Remark::new(reason, value, format!("is not sent: {why}"));
        match standing {
            Standing::Current if self.was_sent => {
                unsent(Reason::Unchanged, "on the wire it is the same as the value last sent")
            }
            Standing::Current => unsent(Reason::Default, "it is equal to the default"),
            Standing::NotReplicated => {
                unsent(Reason::NotReplicated, "it is not in a replication block")
            }
            Standing::DynamicArray => {
                unsent(Reason::NotReplicated, "a dynamic array is never replicated")
            }
            Standing::NotRelevant(rule) => {
                unsent(Reason::NotRelevant, &format!("the actor is not relevant, as {rule}"))
            }
            Standing::Detached(why) => unsent(Reason::NotRelevant, why),
            Standing::Condition(term) => {
                let why = format!("in its replication condition, `{}` is false", term.text);
                Remark { term: Some(term.place), ..unsent(Reason::Condition, &why) }
            }
            Standing::Waiting(wait) => {
                let when = wait.map_or("which never comes".to_owned(), |wait| {
                    format!("at {:.3} s", (now + wait).seconds())
                });
                Remark::new(
                    Reason::Waiting,
                    value,
                    format!("is waiting for `NetUpdateTime`, {when}"),
                )
            }
        }
    }

    /// The client has had a tick, after which its copy has the value `copy`, if it has a copy.
    pub fn received(&mut self, copy: Option<String>, now: Time) -> Vec<Remark> {
        let arrived = self.in_flight.iter().rposition(|value| now.meets(value.arrival));
        let mut remarks = Vec::new();
        for InFlight { value, sent, arrival } in
            self.in_flight.drain(..arrived.map_or(0, |last| last + 1))
        {
            remarks.push(if now.meets(arrival) {
                let millis = ((now - sent).seconds() * 1e3).round();
                Remark::new(Reason::Arrived, &value, format!("has arrived, after {millis} ms"))
            } else {
                Remark::new(Reason::Dropped, &value, "is overtaken by a later value")
            });
        }
        let before = std::mem::replace(&mut self.copy, copy);
        if let (None, Some(old), Some(new)) = (arrived, &before, &self.copy)
            && old != new
        {
            let words = "is written by this client, which sends no variables";
            remarks.push(Remark::new(Reason::LocalWrite, new, words));
        }
        remarks
    }
}
