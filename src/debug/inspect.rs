//! Shows what a stopped run holds, and evaluates expressions in it.
//!
//! A value that has parts is a [`Holder`], which is opened only when the user asks.

use std::sync::Arc;

use super::replay::Halt;
use crate::compile::{ChunkKind, Externs};
use crate::heap::{ArrayId, ObjId, Value};
use crate::scenario::{Director, Machine, Plan};
use crate::schema::{ClassId, FieldId, NamedLocal, Type};
use crate::source::Source;
use crate::vm::CallView;
use crate::world::World;

/// The most elements of an array that are listed.
const ELEMENTS_MAX: usize = 1000;

/// Something that has named parts.
#[derive(Clone)]
pub enum Holder {
    /// The locals of a call, by its index in [`Halt::calls`].
    Locals(usize),
    /// The variables of an object on a machine.
    Object(usize, ObjId),
    /// The state and the timer of an actor on a machine.
    Activity(usize, ObjId),
    /// An actor of the stopped machine, beside the same actor on all others.
    SideBySide(ObjId),
    /// The actors of a machine.
    Actors(usize),
    /// A struct or an array on a machine, with its words.
    Parts(usize, Type, Vec<u32>),
}

/// One line in a list of variables.
pub struct Shown {
    pub name: String,
    pub text: String,
    pub type_name: Option<String>,
    pub parts: Option<Holder>,
}

impl Shown {
    fn plain(name: &str, text: String) -> Shown {
        Shown { name: name.to_owned(), text, type_name: None, parts: None }
    }

    fn of(name: &str, machine: usize, world: &World, ty: Type, words: &[u32]) -> Shown {
        let words = &words[..world.schema().width(ty) as usize];
        let parts = match ty {
            Type::Object(_) => {
                world.heap.live(ObjId(words[0])).map(|it| Holder::Object(machine, it))
            }
            Type::Struct(_) | Type::Array(_) | Type::Fixed(..) => {
                Some(Holder::Parts(machine, ty, words.to_vec()))
            }
            _ => None,
        };
        let type_name = Some(world.schema().type_name(ty));
        Shown { name: name.to_owned(), text: world.display_value(ty, words), type_name, parts }
    }
}

impl Halt {
    /// The parts of `holder`. There are none if its machine has no world.
    pub fn open(&mut self, plan: &Plan, holder: &Holder) -> Option<Vec<Shown>> {
        Some(match *holder {
            Holder::Locals(index) => {
                let call = self.calls.get(index)?;
                let world = self.worlds[self.machine].as_ref()?;
                let show = |local: &NamedLocal| {
                    let words = world.registers(call.base + local.register);
                    Shown::of(world.schema().text(local.name), self.machine, world, local.ty, words)
                };
                locals_of(world, call).iter().map(show).collect()
            }
            Holder::Object(machine, object) => {
                let world = self.worlds[machine].as_mut()?;
                let fields = fields_of(world, object).into_iter();
                fields.map(|field| show_field(machine, world, object, field)).collect()
            }
            Holder::Activity(machine, actor) => activity(self.worlds[machine].as_mut()?, actor),
            Holder::SideBySide(actor) => self.side_by_side(plan, actor)?,
            Holder::Actors(machine) => {
                let world = self.worlds[machine].as_ref()?;
                let show = |actor: ObjId| {
                    let class = world.heap.class_of(actor);
                    let text = world.schema().class_name(class).to_owned();
                    let parts = Some(Holder::Object(machine, actor));
                    Shown { parts, ..Shown::plain(&world.heap.name_text(actor), text) }
                };
                world.actors().map(show).collect()
            }
            Holder::Parts(machine, ty, ref words) => {
                parts(machine, self.worlds[machine].as_ref()?, ty, words)
            }
        })
    }

    /// The same actor on another machine. Copies have the names of their originals.
    pub fn counterpart(&self, actor: ObjId, machine: usize) -> Option<ObjId> {
        let (here, there) = (self.worlds[self.machine].as_ref()?, self.worlds[machine].as_ref()?);
        let (name, class) = (here.heap.name_text(actor), here.heap.class_of(actor));
        there
            .actors()
            .find(|&it| there.heap.class_of(it) == class && there.heap.name_text(it) == name)
    }

    /// Each machine's copy, and then each variable: those of the user's classes, and those of the
    /// engine's that are replicated and differ.
    fn side_by_side(&mut self, plan: &Plan, actor: ObjId) -> Option<Vec<Shown>> {
        let names = plan.machine_names();
        let schema = &plan.game.program().schema;
        let fields = fields_of(self.worlds[self.machine].as_ref()?, actor);
        let mut rows = Vec::new();
        // For each machine that has the actor: its name, and the text of each of `fields` there.
        let mut columns = Vec::new();
        for (machine, name) in names.iter().enumerate() {
            let copy = self.counterpart(actor, machine);
            let (Some(copy), Some(world)) = (copy, &mut self.worlds[machine]) else {
                rows.push(Shown::plain(&format!("on {name}"), "not there".to_owned()));
                continue;
            };
            let text = format!("state {}", state_name(world, copy));
            let parts = Some(Holder::Object(machine, copy));
            rows.push(Shown { parts, ..Shown::plain(&format!("on {name}"), text) });
            let texts = fields.iter().map(|&field| show_field(machine, world, copy, field).text);
            columns.push((name, texts.collect::<Vec<String>>()));
        }
        for (index, &field) in fields.iter().enumerate() {
            let field = &schema[field];
            let first = &columns.first()?.1[index];
            let differs = columns.iter().any(|(_, texts)| texts[index] != *first);
            let each = columns.iter().map(|(name, texts)| format!("{name}: {}", texts[index]));
            let text = if differs {
                each.collect::<Vec<_>>().join(" | ")
            } else {
                format!("all: {first}")
            };
            if schema[field.class].own || (differs && field.rule.is_some()) {
                rows.push(Shown::plain(schema.text(field.name), text));
            }
        }
        Some(rows)
    }

    /// Evaluates an expression in a call of the stopped machine, or else as a step of `machine`.
    pub fn evaluate(
        &self,
        plan: &Plan,
        machine: usize,
        call: Option<usize>,
        expression: &str,
    ) -> Result<String, String> {
        let world = self.worlds.get(machine).and_then(Option::as_ref);
        let world = world.ok_or("this machine is not in the game")?;
        let call = call.and_then(|index| self.calls.get(index));
        let (_, text) = evaluate(plan, machine, world, call, expression)?;
        Ok(text)
    }
}

fn locals_of<'w>(world: &'w World, call: &CallView) -> &'w [NamedLocal] {
    call.place.function.map_or(&[], |id| &world.program().locals[id.0 as usize])
}

/// The variables of an object, those of its own class first.
fn fields_of(world: &World, object: ObjId) -> Vec<FieldId> {
    let schema = world.schema();
    let classes = schema.ancestry(world.heap.class_of(object));
    classes.flat_map(|class| &schema[class].fields).copied().collect()
}

fn show_field(machine: usize, world: &mut World, object: ObjId, field: FieldId) -> Shown {
    let words = world.read_field(object, field).to_vec();
    let declared = &world.schema()[field];
    Shown::of(world.schema().text(declared.name), machine, world, declared.ty, &words)
}

/// The members of a struct, or the first elements of an array.
fn parts(machine: usize, world: &World, ty: Type, words: &[u32]) -> Vec<Shown> {
    let schema = world.schema();
    let items = match ty {
        Type::Struct(id) => {
            let members = schema[id].fields.iter().map(|&field| &schema[field]);
            let show = |name, ty, offset: u32| {
                Shown::of(schema.text(name), machine, world, ty, &words[offset as usize..])
            };
            return members.map(|member| show(member.name, member.ty, member.offset)).collect();
        }
        Type::Array(_) => &world.heap.arrays[ArrayId(words[0])].words[..],
        _ => words,
    };
    let items =
        items.chunks(schema.width(ty.item()).max(1) as usize).take(ELEMENTS_MAX).enumerate();
    items
        .map(|(index, item)| Shown::of(&format!("[{index}]"), machine, world, ty.item(), item))
        .collect()
}

fn state_name(world: &World, actor: ObjId) -> &str {
    let schema = world.schema();
    world.heap.header(actor).state.map_or("None", |id| schema.text(schema[id].name))
}

/// An actor's state, and then its state code and its timer.
fn activity(world: &mut World, actor: ObjId) -> Vec<Shown> {
    let mut rows = vec![Shown::plain("State", state_name(world, actor).to_owned())];
    if let Some((code, timer)) = world.describe_activity(actor) {
        rows.extend([Shown::plain("State code", code), Shown::plain("Timer", timer)]);
    }
    rows
}

/// A name that an expression can use besides the members of its `self`, with its value.
struct NamedValue<'a> {
    name: &'a str,
    ty: Type,
    words: Vec<u32>,
}

/// The scenario's actors and clients, but for those that a variable of `class` hides, and then the
/// locals of `call`.
fn named_values<'a>(
    plan: &'a Plan,
    machine: usize,
    world: &'a World,
    class: ClassId,
    call: Option<&CallView>,
) -> Vec<NamedValue<'a>> {
    let schema = world.schema();
    let director =
        Director::new(plan, machine.checked_sub(1).map_or(Machine::Server, Machine::Client));
    let mut values = Vec::new();
    for (index, (name, of_class)) in plan.variables.iter().enumerate() {
        if schema.find_property(class, name).is_none() {
            let actor = director.resolve(plan, world, index);
            values.push(NamedValue { name, ty: Type::Object(*of_class), words: vec![actor.0] });
        }
    }
    if let Some(call) = call {
        for local in locals_of(world, call) {
            let width = schema.width(local.ty) as usize;
            let words = world.registers(call.base + local.register)[..width].to_vec();
            values.push(NamedValue { name: schema.text(local.name), ty: local.ty, words });
        }
    }
    values
}

/// Evaluates an expression in a still of `world`, so that its side effects are thrown away. It can
/// use the scenario's actors and clients, and the locals and the `self` of `call`.
pub fn evaluate(
    plan: &Plan,
    machine: usize,
    world: &World,
    call: Option<&CallView>,
    expression: &str,
) -> Result<(Value, String), String> {
    let this = call.map_or(world.step_actor(), |call| call.this);
    let class = world.heap.class_of(this);
    let values = named_values(plan, machine, world, class, call);
    let externs = Externs::of_any_types(world.schema(), values.iter().map(|it| (it.name, it.ty)));
    let source = Source::new("watch", expression);
    let compiled = world.program().compile_chunk(&source, ChunkKind::Expression, class, &externs);
    let mut chunk = compiled.map_err(|errors| errors[0].message.clone())?;

    // `run_chunk` takes each register as an `ObjId`, which here is just a word of any type.
    let mut registers = Vec::new();
    for &(index, first) in &chunk.externs {
        registers.extend((first..).zip(values[index].words.iter().copied().map(ObjId)));
    }
    let mut still = world.still();
    still.heap.link(&mut chunk.code);
    let faults_before = still.fatal_faults;
    match still.run_chunk(&Arc::new(chunk.code), chunk.returns, this, &registers).value {
        Some(value) => Ok(value),
        None if still.fatal_faults > faults_before => Err(still.last_fatal_fault),
        None => Err("this has no value".to_owned()),
    }
}
