//! Follows a client's values back to what makes them its own.
//!
//! Many variables differ between machines for good reasons, so a difference alone is no finding. It
//! becomes one if it goes back to a cause that the author is unlikely to have meant, such as a
//! `Rand` that each machine draws by itself. The compiler's survey says what each assignment is
//! made from, as far as the variables that it reads. Here each variable that a client writes
//! inherits the provenance of those.

use crate::compile::{Flow, ValueSources};
use crate::schema::{ClassId, CodeSite, FieldId, Flags, Schema};
use crate::source::Map;
use crate::world::World;

/// A player's preferences are kept in these classes, and are meant to be that player's alone.
const PERSONAL_CLASSES: [&str; 4] =
    ["Engine.Controller", "Engine.HUD", "Engine.ScoreBoard", "Engine.LocalMessage"];

/// Where a client's value comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Provenance {
    /// Nothing is known that another machine would not have too.
    #[default]
    Shared,
    /// It is meant to be this machine's own, like a time on its clock.
    Local,
    /// It is drawn there from this machine's random numbers.
    Random(CodeSite),
    /// It is made from that `config` variable, which this machine has set otherwise than the
    /// server.
    Setting(FieldId),
    /// It is made from that replicated variable, whose value had not arrived yet.
    EarlyCopy(FieldId),
}

impl Provenance {
    /// The provenance of what `flow` stores. `of_field` gives that of a variable.
    pub fn of_flow(flow: &Flow, mut of_field: impl FnMut(FieldId) -> Provenance) -> Provenance {
        match Provenance::of_sources(&flow.value, &mut of_field) {
            Provenance::Shared => Provenance::of_sources(&flow.control, of_field),
            found => found,
        }
    }

    /// Anything local explains a difference, and so wins. Otherwise the first cause does.
    pub fn of_sources(
        sources: &ValueSources,
        mut of_field: impl FnMut(FieldId) -> Provenance,
    ) -> Provenance {
        if sources.is_local {
            return Provenance::Local;
        }
        let mut found = sources.random.map_or(Provenance::Shared, Provenance::Random);
        for &field in &sources.fields {
            match of_field(field) {
                Provenance::Local => return Provenance::Local,
                cause if found == Provenance::Shared => found = cause,
                _ => {}
            }
        }
        found
    }

    /// Whether it is a likely mistake for a value to come from here.
    pub fn is_suspect(self) -> bool {
        !matches!(self, Provenance::Shared | Provenance::Local)
    }
}

/// The provenance of each `config` variable that one client has used, by the class whose setting
/// it is.
#[derive(Clone, Default)]
pub struct SettingProvenances(Map<(ClassId, FieldId), Provenance>);

impl SettingProvenances {
    /// The provenance of a variable that the client has not written. `class` is that of the object
    /// whose variable is being assigned, if there is one.
    pub fn of(
        &mut self,
        field: FieldId,
        class: Option<ClassId>,
        client: &World,
        server: &World,
    ) -> Provenance {
        let schema = client.schema();
        let declared = &schema[field];
        if !declared.flags.contains(Flags::CONFIG) {
            return Provenance::Shared;
        }
        let class = class.filter(|&class| schema.descends(class, declared.class));
        let class = class.unwrap_or(declared.class);
        *self.0.entry((class, field)).or_insert_with(|| {
            let [ours, servers] = [&client.heap, &server.heap]
                .map(|heap| heap.load(declared.ty, heap.field(heap.defaults(class), field)));
            if ours == servers {
                Provenance::Shared
            } else if is_personal(schema, declared.class) {
                Provenance::Local
            } else {
                Provenance::Setting(field)
            }
        })
    }
}

fn is_personal(schema: &Schema, class: ClassId) -> bool {
    !schema[class].own
        || !schema.is_actor(class)
        || PERSONAL_CLASSES.iter().any(|path| schema.descends_from(class, path))
}
