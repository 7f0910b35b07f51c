//! Records what a client's scripts read and write, and holds those values against the server's.
//!
//! Reads and writes are taken in after each tick. Whether a value has come to rest, and what became
//! of those that it was made from, is looked at only a few times a second, in a **review**.

use std::collections::BTreeMap;

use super::client::{ClientRecorder, ClientTickView};
use super::history::{CatchUp, OutdatedRead, UndoneWrite};
use super::provenance::{Provenance, SettingProvenances};
use super::screens::ShownTexts;
use super::variables::{
    ClientVariable, Divergence, DivergenceCause, ReplicatedInput, unreplicated_value, value_text,
};
use crate::compile::Flow;
use crate::explore::comparable::ComparableValue;
use crate::heap::{ObjId, Value};
use crate::schema::{CodeSite, FieldId, Type};
use crate::source::{Map, OrderedMap};
use crate::time::Time;
use crate::trace::ScriptPlace;
use crate::vm::{Accesses, VariableRead, VariableWrite};
use crate::world::{World, quantise};

/// A write that no update has taken back after this many windows is left to `stale-value`.
const UNDO_WINDOWS_MAX: i64 = 10;

/// What is known of one client's values, beyond those of its copies.
#[derive(Clone, Default)]
pub(super) struct ClientValues {
    accesses: Accesses,
    /// The user's variables of objects that are no copies, such as a HUD. All objects share one.
    of_other_objects: BTreeMap<FieldId, ClientVariable>,
    /// For each of the user's variables, the provenance of the last write to it in any object.
    provenances: Map<FieldId, Provenance>,
    settings: SettingProvenances,
    unshared_writes: Vec<UnsharedWrite>,
    pub shown: ShownTexts,
}

/// A call from the server has given a replicated variable a value that the server does not have.
#[derive(Clone)]
struct UnsharedWrite {
    /// An index into the recording's `copies`.
    copy: usize,
    value: ComparableValue,
    write: UndoneWrite,
}

impl ClientRecorder {
    /// Records the reads and writes of the latest tick.
    pub(super) fn record_accesses(&mut self, view: &mut ClientTickView<'_>) {
        let mut accesses = std::mem::take(&mut self.values.accesses);
        view.world.swap_accesses(&mut accesses);
        for read in &accesses.reads {
            let (object, field) = read.variable;
            let Some(&copy) = self.present.get(&object) else {
                mark_if_local(view.world, object);
                continue;
            };
            if view.world.schema()[field].rule.is_none() && !record_read(view, copy, read) {
                view.world.ignore_reads_of(read.variable);
            }
        }
        for &((object, field), ref write) in &accesses.writes {
            if !view.world.heap.is_live(object) {
                continue;
            }
            let schema = view.world.schema();
            let is_own = schema[schema[field].class].own;
            if !is_own && !self.present.contains_key(&object) {
                mark_if_local(view.world, object);
                continue;
            }
            // Of a game's unreplicated variable, it only matters that the client has written it.
            let is_settled = !is_own && schema[field].rule.is_none();
            self.record_write(view, object, field, write, &accesses);
            if is_settled {
                view.world.ignore_writes_of((object, field));
            }
        }
        self.values.accesses = accesses;
    }

    fn record_write(
        &mut self,
        view: &mut ClientTickView<'_>,
        object: ObjId,
        field: FieldId,
        write: &VariableWrite,
        accesses: &Accesses,
    ) {
        let copy = self.present.get(&object).copied();
        let (schema, now) = (view.world.schema(), view.recording.now);
        let is_replicated = schema[field].rule.is_some();
        let is_followed = schema[schema[field].class].own && !(is_replicated && copy.is_some());
        let site = write.chain.first().copied();
        let flow = is_followed.then(|| view.world.program().survey.flow_through(&write.chain));
        let provenance = flow.as_ref().map(|flow| {
            Provenance::of_flow(flow, |input| self.provenance_of(view, input, Some(object)))
        });

        let world = &*view.world;
        let is_owned = copy.map(|copy| view.recording.copies[copy].is_owned);
        let variables = match copy {
            Some(copy) => &mut view.recording.copies[copy].written,
            None => &mut self.values.of_other_objects,
        };
        let variable = variables.entry(field).or_insert_with(|| ClientVariable {
            first_place: write.step.clone(),
            builds_on_first_value: flow.as_ref().is_some_and(|it| it.value.fields.contains(&field)),
            ..ClientVariable::default()
        });
        if variable.first_place.is_none() {
            variable.first_place = site.map(|site| ScriptPlace::of_site(world.schema(), site));
        }
        variable.written_at = now;
        variable.is_written_by_call |= write.is_in_remote_call && site.is_some();
        if let Some((flow, provenance)) = flow.zip(provenance) {
            if variable.site != site {
                view.recording.client_sites.extend(site);
                let is_afresh = !flow.value.fields.contains(&field);
                let kept = is_owned.filter(|_| is_afresh).map(|is_owned| (field, is_owned));
                view.recording.kept_by_clients.extend(kept);
            }
            variable.changes.sample(world, object, field, now);
            (variable.site, variable.provenance) = (site, provenance);
            variable.inputs.clear();
            if provenance == Provenance::Shared {
                variable.inputs.extend(doubtful_inputs(world, &flow, accesses));
            }
            self.values.provenances.insert(field, provenance);
        } else if let Some((copy, site)) = copy.zip(site)
            && is_replicated
            && write.is_in_remote_call
        {
            self.values.unshared_writes.extend(unshared_write(view, copy, field, site));
        }
    }

    /// The provenance of a variable, which is taken to be that of `holder` if it has such a one.
    fn provenance_of(
        &mut self,
        view: &ClientTickView<'_>,
        field: FieldId,
        holder: Option<ObjId>,
    ) -> Provenance {
        let declared = &view.world.schema()[field];
        if declared.rule.is_some() {
            return Provenance::Shared;
        }
        let heap = &view.world.heap;
        let holder = holder.filter(|&holder| heap.is_a(holder, declared.class));
        let written = match holder.and_then(|holder| self.present.get(&holder)) {
            Some(&copy) => view.recording.copies[copy].written.get(&field).map(|it| it.provenance),
            None => self.values.provenances.get(&field).copied(),
        };
        let class = holder.map(|holder| heap.class_of(holder));
        written.unwrap_or_else(|| self.values.settings.of(field, class, view.world, view.server))
    }

    /// Looks at what has become of the client's values since the last review.
    pub(super) fn review_values(&mut self, view: &mut ClientTickView<'_>) {
        let provenances = &mut self.values.provenances;
        for (&field, variable) in &mut self.values.of_other_objects {
            if review_inputs(variable, view.world, view.recording.now, view.recording.base_window) {
                provenances.insert(field, variable.provenance);
            }
        }
        for &index in self.present.values() {
            let copy = &view.recording.copies[index];
            let (now, window) = (view.recording.now, view.recording.window(copy));
            let followed = copy.written.iter().filter(|(_, variable)| variable.site.is_some());
            let fields: Vec<FieldId> = followed.map(|(&field, _)| field).collect();
            for field in fields {
                let written = &mut view.recording.copies[index].written;
                let variable = written.get_mut(&field).expect("it was just listed");
                if review_inputs(variable, view.world, now, window) {
                    provenances.insert(field, variable.provenance);
                }
                if now <= view.recording.copies[index].history.began + window * 2 {
                    note_catch_up(view, index, field);
                }
                compare_with_server(view, &self.present, index, field);
            }
        }
        self.values.unshared_writes.retain(|write| is_still_in_doubt(view, write));
        if view.world.setup().screen.is_some() && view.world.schema().foreign_engine {
            let mut shown = std::mem::take(&mut self.values.shown);
            shown.sample(view.world, view.recording.now, |chain| {
                let flow = view.world.program().survey.flow_through(chain);
                Provenance::of_sources(&flow.value, |field| self.provenance_of(view, field, None))
            });
            self.values.shown = shown;
        }
    }
}

/// Spares the notes about an object that is not among the recorded copies, unless it may yet be. A
/// predicted spawn becomes one when its twin arrives.
fn mark_if_local(world: &mut World, object: ObjId) {
    if world.is_in_world(object)
        && !world.is_copy(object)
        && world.get(object, world.bindings().actor.spawn_key) == 0
    {
        world.mark_as_local(object);
    }
}

/// Records a client's read of an unreplicated variable, and whether the client still has an initial
/// value while the server does not. If the client has written it in the same tick, it may have read
/// either value. Gives whether further reads can tell anything more.
fn record_read(view: &mut ClientTickView<'_>, copy: usize, read: &VariableRead) -> bool {
    let VariableRead { variable: (_, field), is_also_written, .. } = *read;
    let now = view.recording.now;
    let copy = &mut view.recording.copies[copy];
    copy.read.insert(field);
    let original = &mut view.recording.server_actors[copy.original];
    let (actor, servers) = (copy.history.object, original.history.object);
    if copy.written.contains_key(&field)
        || original.history.has_ended()
        || !view.world.heap.is_live(actor)
    {
        return false;
    }
    let Some(unsent) = view.server_recorder.unsent_value(original, field, view.server, now) else {
        return false;
    };
    let changed_at = unsent.is_changed.steady_period(now).start;
    let last_read = copy.outdated_reads.get(&field).and_then(|reads| reads.last());
    if unsent.is_changed.last() != Some(&true) || last_read.is_some_and(|it| it.time >= changed_at)
    {
        return true;
    }
    let mut holder = actor;
    if is_also_written {
        holder = view.world.heap.defaults(view.world.heap.class_of(actor));
    } else if !unsent.initial_values.contains(&unreplicated_value(view.world, actor, field)) {
        // No script has written it, so the client's engine keeps the variable by itself.
        copy.written.insert(field, ClientVariable::default());
        return false;
    }
    copy.outdated_reads.entry(field).or_default().push(OutdatedRead {
        time: now,
        site: read.site(view.world.program()),
        server_site: original.variables[&field].set_at,
        on_server: value_text(view.server, servers, field),
        on_client: value_text(view.world, holder, field),
    });
    true
}

/// The replicated values in a flow that may not have arrived, or that arrive rounded.
fn doubtful_inputs(world: &World, flow: &Flow, accesses: &Accesses) -> Vec<ReplicatedInput> {
    let (heap, schema) = (&world.heap, world.schema());
    let mut inputs = Vec::new();
    if flow.fields().all(|field| schema[field].rule.is_none()) {
        return inputs;
    }
    for read in &accesses.reads {
        let (object, field) = read.variable;
        if schema[field].rule.is_none() || !flow.fields().any(|input| input == field) {
            continue;
        }
        let Some(object) = heap.live(object).filter(|&object| world.is_copy(object)) else {
            continue;
        };
        let was_default = read.digest == heap.digest(heap.defaults(heap.class_of(object)), field);
        if was_default || [schema.vector(), schema.rotator()].contains(&schema[field].ty) {
            inputs.push(ReplicatedInput { object, field, digest: read.digest, was_default });
        }
    }
    inputs
}

/// Looks at the values that a variable was made from. Gives whether that changes its provenance.
fn review_inputs(variable: &mut ClientVariable, world: &World, now: Time, window: Time) -> bool {
    let before = variable.provenance;
    let is_soon_after = now <= variable.written_at + window * 2;
    variable.inputs.retain(|input| {
        if !world.heap.is_live(input.object) {
            return false;
        }
        let digest = world.heap.digest(input.object, input.field);
        if std::mem::replace(&mut input.digest, digest) == digest {
            return true;
        }
        let has_arrived = std::mem::take(&mut input.was_default) && is_soon_after;
        if has_arrived && variable.provenance == Provenance::Shared {
            variable.provenance = Provenance::EarlyCopy(input.field);
        }
        has_arrived
    });
    variable.provenance != before
}

/// Notes if a new copy has counted a variable up to a replicated counter that was at rest.
fn note_catch_up(view: &mut ClientTickView<'_>, index: usize, field: FieldId) {
    let (copy, world) = (&view.recording.copies[index], &*view.world);
    let original = view.recording.original_of(copy);
    let variable = &copy.written[&field];
    let Some(site) = variable.site.filter(|_| variable.builds_on_first_value) else { return };
    let count_in = |object: ObjId, field: FieldId| {
        let is_count = matches!(world.schema()[field].ty, Type::Int | Type::Byte)
            && world.heap.is_a(object, world.schema()[field].class);
        is_count.then(|| world.heap.field(object, field)[0] as i32)
    };
    let actor = copy.history.object;
    let Some(flow) = world.program().survey.flows.get(&site) else { return };
    let first = count_in(world.heap.defaults(original.class), field);
    let Some((first, count)) = first.zip(count_in(actor, field)) else { return };
    let at_rest_since = copy.history.began - view.recording.window(copy);
    let counter = flow.control.fields.iter().copied().find(|&counter| {
        world.schema()[counter].rule.is_some()
            && count_in(actor, counter) == Some(count)
            && original.variables.get(&counter).is_some_and(|it| it.changes.last <= at_rest_since)
    });
    // A value that is added in one go has the counter among its own sources.
    if let Some(counter) = counter.filter(|counter| !flow.value.fields.contains(counter))
        && let steps @ 2.. = count.wrapping_sub(first)
    {
        view.recording.copies[index].catch_up = Some(CatchUp { counter, steps, site });
    }
}

/// Compares a variable that both machines have written, once both have left it alone for a window.
fn compare_with_server(
    view: &mut ClientTickView<'_>,
    present: &OrderedMap<ObjId, usize>,
    index: usize,
    field: FieldId,
) {
    let recording = &*view.recording;
    let copy = &recording.copies[index];
    let (original, variable) = (recording.original_of(copy), &copy.written[&field]);
    let Some((on_server, site)) = original.variables.get(&field).zip(variable.site) else { return };
    let since = variable.changes.last.max(on_server.changes.last);
    let is_linked = recording.linked_until(copy) == recording.now;
    if !is_linked || since + recording.window(copy) > recording.now {
        return;
    }
    let cause = if on_server.last_write.is_some_and(|(servers, _)| servers == site) {
        let rounded = || {
            variable.inputs.iter().find(|it| is_rounded(view, present, it, on_server.changes.last))
        };
        match variable.provenance {
            Provenance::Shared => rounded().map(|input| DivergenceCause::Rounding(input.field)),
            Provenance::Local => None,
            cause => Some(DivergenceCause::Own(cause)),
        }
    } else {
        None
    };
    let cause = cause.or_else(|| {
        let goes_by_itself = recording.survey().flows.get(&site)?.fields().any(|it| it == field);
        let is_unsent = goes_by_itself
            && copy.outdated_reads.contains_key(&field)
            && copy.is_owned
            && variable.provenance == Provenance::Shared;
        on_server.set_at.filter(|_| is_unsent).map(DivergenceCause::NeverSent)
    });
    let Some(cause) = cause.filter(|_| variable.compared_as_of != Some(since)) else { return };

    let (actor, servers) = (copy.history.object, original.history.object);
    let copy = &mut view.recording.copies[index];
    copy.written.get_mut(&field).expect("it was read above").compared_as_of = Some(since);
    let ours = unreplicated_value(view.world, actor, field);
    let theirs = unreplicated_value(view.server, servers, field);
    let schema = view.world.schema();
    if ours.differs_noticeably(&theirs, schema[field].ty, schema) {
        let on_server = value_text(view.server, servers, field);
        let on_client = value_text(view.world, actor, field);
        copy.divergences.insert(field, Divergence { since, cause, site, on_server, on_client });
    }
}

/// Whether a client has the server's value of a vector or a rotator, but for its rounding, and the
/// server has had that value `since` it made use of it.
fn is_rounded(
    view: &ClientTickView<'_>,
    present: &OrderedMap<ObjId, usize>,
    input: &ReplicatedInput,
    since: Time,
) -> bool {
    let Some(&copy) = present.get(&input.object) else { return false };
    let original = view.recording.original_of(&view.recording.copies[copy]);
    let has_moved = original.trail.change_times().skip(1).any(|time| time > since);
    let has_changed =
        original.variables.get(&input.field).is_some_and(|it| it.changes.last > since);
    if original.history.has_ended() || has_moved || has_changed {
        return false;
    }
    let ty = view.world.schema()[input.field].ty;
    let load = |world: &World, actor| world.heap.load(ty, world.heap.field(actor, input.field));
    let exact = load(view.server, original.history.object);
    let mut rounded = exact.clone();
    quantise(&view.server.heap, ty, &mut rounded, false);
    matches!(exact, Value::Triple(_))
        && rounded != exact
        && rounded == load(view.world, input.object)
}

/// What both machines hold in a replicated variable: first the client, and then the server.
fn both_values(view: &ClientTickView<'_>, copy: usize, field: FieldId) -> [ComparableValue; 2] {
    let copy = &view.recording.copies[copy];
    let servers = view.recording.original_of(copy).history.object;
    [(&*view.world, copy.history.object), (&*view.server, servers)].map(|(world, actor)| {
        let ty = world.schema()[field].ty;
        let mut value = world.heap.load(ty, world.heap.field(actor, field));
        quantise(&world.heap, ty, &mut value, false);
        ComparableValue::without_references(value)
    })
}

/// Describes a write by a call from the server, unless the server seems to have done the same.
fn unshared_write(
    view: &ClientTickView<'_>,
    index: usize,
    field: FieldId,
    site: CodeSite,
) -> Option<UnsharedWrite> {
    let (recording, time) = (&*view.recording, view.recording.now);
    let copy = &recording.copies[index];
    let original = recording.original_of(copy);
    let servers_write = original.variables.get(&field).and_then(|variable| variable.last_write);
    let is_shared = servers_write.is_some_and(|(_, at)| at + recording.window(copy) > time);
    let is_movement = view.world.movement_offsets().contains(&view.world.schema()[field].offset);
    if is_shared
        || is_movement
        || recording.linked_until(copy) < time
        || original.history.has_ended()
    {
        return None;
    }
    let [value, servers] = both_values(view, index, field);
    (value != servers).then(|| {
        let on_server = value_text(view.server, original.history.object, field);
        let on_client = value_text(view.world, copy.history.object, field);
        let write = UndoneWrite { time, field, site, on_server, on_client };
        UnsharedWrite { copy: index, value, write }
    })
}

/// Records an unshared write once an update has taken it back. Gives whether that may yet happen.
fn is_still_in_doubt(view: &mut ClientTickView<'_>, unshared: &UnsharedWrite) -> bool {
    let UndoneWrite { time, field, .. } = unshared.write;
    let (recording, now) = (&*view.recording, view.recording.now);
    let copy = &recording.copies[unshared.copy];
    let has_ended = copy.history.has_ended() || recording.original_of(copy).history.has_ended();
    let is_too_old = now > time + recording.window(copy) * UNDO_WINDOWS_MAX;
    if has_ended || is_too_old || copy.written[&field].written_at > time {
        return false;
    }
    let [ours, servers] = both_values(view, unshared.copy, field);
    if ours != unshared.value {
        view.recording.copies[unshared.copy].undone_writes.push(unshared.write.clone());
    }
    ours == unshared.value && servers != unshared.value
}
