//! `--why`: says what becomes of a variable's values and of a function's calls, as `why` events.
//!
//! A world explains each call of a watched function as it is made, and this module keeps those
//! events that are about the right actor. A variable is explained from outside: after each tick,
//! from the packets that were sent and from where it stands with the server.
//!
//! - `question` finds the actor that is asked about.
//! - `variable` follows one variable to one client.
//! - `failures` asks the questions that a failed `expect` or `agree` raises.

mod failures;
mod question;
mod variable;

use std::collections::BTreeMap;

pub use failures::explain_failures;
pub use question::Question;

use super::client::SimulatedClient;
use super::link::Fate;
use super::observer::{Shipment, TickRecords};
use super::recorder::Record;
use crate::heap::ObjId;
use crate::net::{Cargo, ConnectionId, Server};
use crate::scenario::Machine;
use crate::schema::{FieldId, Schema, Type};
use crate::source::Name;
use crate::trace::{EventData, Explanation, Reason, ScriptPlace, TraceEvent};
use crate::world::World;
use variable::{FollowedVariable, Remark};

/// A value is cut after so many characters.
const VALUE_CHARS_MAX: usize = 200;

/// The questions of one run, and how far each has been answered.
#[derive(Clone)]
pub struct Inquiry {
    cases: Vec<Case>,
}

/// One question, and what has been said in answer to it.
#[derive(Clone)]
struct Case {
    question: Question,
    /// The actor on the server that it is about, or was last about.
    subject: Option<AskedActor>,
    /// By client, and by element if the variable is a replicated static array.
    followed: BTreeMap<(usize, Option<u32>), FollowedVariable>,
    /// The latest record about each of those.
    last_words: BTreeMap<(usize, Option<u32>), Record>,
}

/// The server's actor to which a question has led.
#[derive(Clone)]
struct AskedActor {
    actor: ObjId,
    /// The identity of the actor's world.
    world: u32,
    name: String,
    /// `None` if the member is a function.
    field: Option<FieldId>,
    /// It is still on the server.
    is_present: bool,
}

impl Inquiry {
    pub fn new(questions: Vec<Question>) -> Inquiry {
        let open = |question| Case {
            question,
            subject: None,
            followed: BTreeMap::new(),
            last_words: BTreeMap::new(),
        };
        Inquiry { cases: questions.into_iter().map(open).collect() }
    }

    /// Whether the question of that index has ever led to an actor.
    pub fn has_had_subject(&self, question: usize) -> bool {
        self.cases[question].subject.is_some()
    }

    /// The latest that has been said about a variable on one client, for each of its elements.
    fn last_words(&self, question: usize, client: usize) -> impl Iterator<Item = &Record> {
        let of_client = self.cases[question].last_words.range((client, None)..(client + 1, None));
        of_client.map(|(_, record)| record)
    }

    pub(super) fn forget_client(&mut self, client: usize) {
        for case in &mut self.cases {
            case.followed.retain(|key, _| key.0 != client);
            case.last_words.retain(|key, _| key.0 != client);
        }
    }

    /// Follows each question to its actor in the server's world. One that leads nowhere stays with
    /// its last actor, so that a player's pawn is followed to the end after the player has lost it.
    pub(super) fn find_subjects(&mut self, world: &World) {
        for case in &mut self.cases {
            let found = case.question.subject(world);
            if let Some(old) = &mut case.subject {
                old.is_present = old.world == world.heap.identity && world.heap.is_live(old.actor);
                if old.is_present && found == Some(old.actor) {
                    continue;
                }
            }
            let Some(actor) = found else { continue };
            case.followed.clear();
            case.last_words.clear();
            case.subject = Some(AskedActor {
                actor,
                world: world.heap.identity,
                name: world.heap.name_text(actor).into_owned(),
                field: world.schema().find_field(world.heap.class_of(actor), case.question.member),
                is_present: true,
            });
        }
    }

    fn asks_about(&self, actor: &str, member: Name) -> bool {
        self.cases.iter().any(|Case { question, subject, .. }| {
            let is_named = question.is_direct() && question.root.eq_ignore_ascii_case(actor);
            let is_subject = subject.as_ref().is_some_and(|subject| subject.name == actor);
            question.member == member && (is_named || is_subject)
        })
    }

    /// Drops what a world has said about calls on other actors than those in question.
    pub(super) fn keep_asked_calls(&self, records: &mut TickRecords<'_>) {
        let mut fresh = records.all.split_off(records.first);
        fresh.retain(|Record { event, .. }| match &event.data {
            EventData::Why(explanation) => self.asks_about(&event.actor, explanation.member),
            _ => true,
        });
        records.all.append(&mut fresh);
    }

    /// Tells of the calls among what `sender` has just sent whose packets are lost.
    pub(super) fn explain_lost_calls(
        &self,
        schema: &Schema,
        sender: Machine,
        shipments: &[Shipment],
        records: &mut TickRecords<'_>,
    ) {
        for Shipment { item, fate, .. } in shipments {
            let Cargo::Call(function) = item.cargo else { continue };
            let (reason, words) = match fate {
                Fate::Arrives(_) => continue,
                Fate::ArrivesAfterLoss(_) => (Reason::SentAgain, "is lost, and sent again"),
                Fate::Lost => {
                    (Reason::Dropped, "is dropped: it is unreliable, and its packet is lost")
                }
            };
            let member = schema[function].name;
            if self.asks_about(&item.actor, member) {
                let text = format!("{}() {words}", schema.text(member));
                let place = ScriptPlace::of(schema, schema[function].origin);
                let explanation = Explanation { member, reason, text, place };
                records.all.push(record(records, sender, &item.actor, explanation));
            }
        }
    }

    /// Says what the server's latest tick has done for one client, to which it has sent
    /// `shipments`.
    pub(super) fn after_sending(
        &mut self,
        server: &mut Server,
        client: &SimulatedClient,
        shipments: &[Shipment],
        records: &mut TickRecords<'_>,
    ) {
        self.explain_lost_calls(server.world.schema(), Machine::Server, shipments, records);
        let Some(connection) = client.connection() else { return };
        for case in &mut self.cases {
            case.after_sending(server, connection, client.index, shipments, records);
        }
    }

    /// Says what has reached a client in its latest tick, and what it has written itself.
    pub(super) fn after_receiving(
        &mut self,
        world: &World,
        client: usize,
        records: &mut TickRecords<'_>,
    ) {
        for case in &mut self.cases {
            let Some(AskedActor { name, field: Some(field), .. }) = &case.subject else { continue };
            let field = *field;
            let has_field = |copy: &ObjId| world.heap.is_a(*copy, world.schema()[field].class);
            let copy = world.actor_called(name).filter(has_field);
            for element in elements(world.schema(), field) {
                let Some(followed) = case.followed.get_mut(&(client, element)) else { continue };
                let value = copy.map(|copy| value_text(world, copy, field, element));
                for remark in followed.received(value, records.now) {
                    case.say(world.schema(), (client, element), remark, records);
                }
            }
        }
    }
}

impl Case {
    /// Says what has become of each element of the variable, if the case is about one.
    fn after_sending(
        &mut self,
        server: &mut Server,
        connection: ConnectionId,
        client: usize,
        shipments: &[Shipment],
        records: &mut TickRecords<'_>,
    ) {
        let Some(subject) = self.subject.clone().filter(|subject| subject.is_present) else {
            return;
        };
        let AskedActor { actor, name, field: Some(field), .. } = subject else { return };
        // At first the elements of an array mostly stand alike, and one line serves for them.
        let mut previous_opening = None;
        for element in elements(server.world.schema(), field) {
            let Some(standing) = server.standing(connection, actor, field, element) else { return };
            let value = value_text(&server.world, actor, field, element);
            let shipment = shipments.iter().find(|sent| carries(sent, &name, field, element));
            let is_new = !self.followed.contains_key(&(client, element));
            let followed = self.followed.entry((client, element)).or_default();
            let remark = match shipment {
                Some(sent) => followed.sent(value, sent.fate, sent.attempt, records.now),
                None => followed.held(value, standing, records.now),
            };
            let Some(remark) = remark else { continue };
            if is_new {
                let opening = Some((remark.value.clone(), remark.words.clone()));
                if opening == previous_opening {
                    continue;
                }
                previous_opening = opening;
            }
            self.say(server.world.schema(), (client, element), remark, records);
        }
    }

    fn say(
        &mut self,
        schema: &Schema,
        key: (usize, Option<u32>),
        remark: Remark,
        records: &mut TickRecords<'_>,
    ) {
        let Some(AskedActor { name, field: Some(field), .. }) = &self.subject else { return };
        let (client, element) = key;
        let Remark { reason, value, words, term } = remark;
        let member = schema[*field].name;
        let index = element.map_or(String::new(), |index| format!("[{index}]"));
        let text = format!("{}{index}={value} {words}", schema.text(member));
        let place = term.unwrap_or_else(|| ScriptPlace::of(schema, schema[*field].origin));
        let explanation = Explanation { member, reason, text, place };
        let said = record(records, Machine::Client(client), name, explanation);
        // An older value that arrives says nothing about the present one.
        let is_outdated = matches!(reason, Reason::Arrived | Reason::Dropped)
            && self.followed.get(&key).is_some_and(|followed| !followed.is_present_value(&value));
        if !is_outdated {
            self.last_words.insert(key, said.clone());
        }
        records.all.push(said);
    }
}

fn record(records: &TickRecords<'_>, machine: Machine, actor: &str, why: Explanation) -> Record {
    let data = EventData::Why(Box::new(why));
    let event = TraceEvent::named(actor.to_owned(), true, data);
    Record { time: records.now, machine, event }
}

fn carries(shipment: &Shipment, actor: &str, field: FieldId, element: Option<u32>) -> bool {
    matches!(shipment.item.cargo, Cargo::Value { field: sent, element: index, .. }
        if (sent, index) == (field, element) && *shipment.item.actor == *actor)
}

/// The parts of a variable that are replicated one by one. `None` stands for the whole of it.
fn elements(schema: &Schema, field: FieldId) -> Vec<Option<u32>> {
    match schema[field].ty {
        Type::Fixed(_, len) if schema[field].rule.is_some() => (0..len).map(Some).collect(),
        _ => vec![None],
    }
}

fn value_text(world: &World, actor: ObjId, field: FieldId, element: Option<u32>) -> String {
    let ty = world.schema()[field].ty;
    let words = world.heap.field(actor, field);
    let text = match element {
        Some(index) => {
            let start = index * world.schema().width(ty.item());
            world.display_value(ty.item(), &words[start as usize..])
        }
        None => world.display_value(ty, words),
    };
    match text.char_indices().nth(VALUE_CHARS_MAX) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
