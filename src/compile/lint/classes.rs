//! Tells what kind of actor a class makes, from its ancestors and its defaults.
//!
//! The main question is whether it is a proxy class: one whose actors have copies on clients that
//! run only simulated code. [`ByClass`] lets a rule ask about a class's ancestors and subclasses.

use super::engine::EngineItems;
use super::guards::{ROLE_DUMB_PROXY, ROLE_SIMULATED_PROXY};
use crate::compile::unit::Unit;
use crate::heap::{Heap, Str};
use crate::schema::{ClassId, FieldId, Schema, StateId, Type};
use crate::source::Name;
use crate::syntax::ast::Decl;
use crate::syntax::defaults::Line;

/// The classes of a program, with the heap that has their defaults.
pub struct Classes<'a> {
    schema: &'a Schema,
    engine: &'a EngineItems,
    image: &'a Heap,
    /// Whether each class is a proxy class, indexed by [`ClassId`].
    proxies: Vec<bool>,
}

impl<'a> Classes<'a> {
    pub fn new(
        schema: &'a Schema,
        engine: &'a EngineItems,
        units: &[Unit],
        image: &'a Heap,
    ) -> Classes<'a> {
        let mut classes = Classes { schema, engine, image, proxies: Vec::new() };
        let networked: Vec<bool> = units.iter().map(mentions_network).collect();
        let is_proxy = |class: ClassId| {
            let has_copies = match classes.default(class, Some(engine.remote_role)) {
                ROLE_SIMULATED_PROXY => true,
                // This is `Actor`'s own default, so it counts only if the class or an ancestor
                // shows that it was written with a network in mind.
                ROLE_DUMB_PROXY => {
                    classes.below_actor(class).any(|class| networked[class.0 as usize])
                }
                _ => false,
            };
            has_copies
                && !classes.is_a(class, engine.controller)
                && !classes.is_a(class, engine.game_info)
                && classes.default(class, engine.is_static) == 0
        };
        classes.proxies = schema.class_ids().map(is_proxy).collect();
        classes
    }

    /// Whether clients have copies of it, which run only its simulated code.
    pub fn is_proxy(&self, class: ClassId) -> bool {
        self.proxies[class.0 as usize]
    }

    pub fn is_hud(&self, class: ClassId) -> bool {
        let EngineItems { hud, score_board, interaction, .. } = *self.engine;
        [hud, score_board, interaction].into_iter().any(|kind| self.is_a(class, kind))
    }

    /// Several rules excuse a pawn, since its owner's copy is autonomous and runs all of its code.
    pub fn is_pawn(&self, class: ClassId) -> bool {
        self.is_a(class, self.engine.pawn)
    }

    /// The classes in the default of a variable that holds one class, or an array of them.
    pub fn default_classes(&self, class: ClassId, field: FieldId) -> Vec<ClassId> {
        let image = self.image;
        let mut found = Vec::new();
        let value = image.load(self.schema[field].ty, image.field(image.defaults(class), field));
        value.references(&mut |object| found.extend(image.as_class(object)));
        found
    }

    pub fn is_a(&self, class: ClassId, ancestor: Option<ClassId>) -> bool {
        ancestor.is_some_and(|ancestor| self.schema.descends(class, ancestor))
    }

    /// An actor's class and its ancestors, short of `Actor`.
    pub fn below_actor(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        self.schema.ancestry(class).take_while(|&class| class != self.engine.actor)
    }

    /// The default of a variable that an actor class has; 0 for any other class, or if the engine
    /// lacks the variable.
    pub fn default(&self, class: ClassId, field: Option<FieldId>) -> u32 {
        let field = field.filter(|_| self.schema.is_actor(class));
        field
            .and_then(|field| self.image.field(self.image.defaults(class), field).first().copied())
            .unwrap_or(0)
    }

    /// As [`Classes::default`], for a string.
    pub fn default_text(&self, class: ClassId, field: Option<FieldId>) -> &str {
        let field = field.filter(|&field| self.schema[field].ty == Type::String);
        self.image.strings.get(Str(self.default(class, field)))
    }

    /// Whether any part of a variable has a default other than zero, false or empty, in its own
    /// class or in a subclass.
    pub fn has_nonzero_default(&self, field: FieldId) -> bool {
        let (schema, image) = (self.schema, self.image);
        let mut holders =
            schema.class_ids().filter(|&class| schema.descends(class, schema[field].class));
        holders.any(|class| image.field(image.defaults(class), field).iter().any(|&word| word != 0))
    }

    /// The state that an actor of the class starts in.
    pub fn first_state(&self, class: ClassId) -> Option<StateId> {
        let initial = Some(Name(self.default(class, self.engine.initial_state)))
            .filter(|&name| name != Name::NONE);
        self.schema.find_state(class, initial.or(self.schema[class].auto_state)?)
    }
}

/// Whether a class has a replication block, or sets `RemoteRole` in its defaults.
fn mentions_network(unit: &Unit) -> bool {
    let file = unit.file();
    let sets_remote_role = |line: &Line| match line {
        Line::Assign { name, .. } => file.source.slice(*name).eq_ignore_ascii_case("RemoteRole"),
        Line::Object { .. } => false,
    };
    file.decls.iter().any(|decl| matches!(decl, Decl::Replication(_)))
        || file.defaults.iter().any(sets_remote_role)
}

/// A multimap from classes to items. It is sorted by each class's position in the class tree, so
/// the items of all subclasses of a class are adjacent, and a binary search finds them.
pub struct ByClass<T> {
    items: Vec<(u32, T)>,
}

impl<T: Copy> ByClass<T> {
    pub fn new(schema: &Schema, items: impl IntoIterator<Item = (ClassId, T)>) -> ByClass<T> {
        let mut items: Vec<_> =
            items.into_iter().map(|(class, item)| (schema.subtree(class).start, item)).collect();
        items.sort_by_key(|&(position, _)| position);
        ByClass { items }
    }

    /// The items of `class` itself.
    pub fn of(&self, schema: &Schema, class: ClassId) -> impl Iterator<Item = T> + use<'_, T> {
        self.between(schema.subtree(class).start, schema.subtree(class).start + 1)
    }

    /// The items of its subclasses, at any depth.
    pub fn below(&self, schema: &Schema, class: ClassId) -> impl Iterator<Item = T> + use<'_, T> {
        self.between(schema.subtree(class).start + 1, schema.subtree(class).end)
    }

    /// Whether the class, an ancestor or a subclass has one.
    pub fn any_in_lineage(&self, schema: &Schema, class: ClassId) -> bool {
        schema.ancestry(class).any(|class| self.of(schema, class).next().is_some())
            || self.below(schema, class).next().is_some()
    }

    fn between(&self, start: u32, end: u32) -> impl Iterator<Item = T> + use<'_, T> {
        let from = self.items.partition_point(|&(position, _)| position < start);
        self.items[from..]
            .iter()
            .take_while(move |&&(position, _)| position < end)
            .map(|&(_, item)| item)
    }
}

impl ByClass<()> {
    /// A plain set of classes.
    pub fn marking(schema: &Schema, classes: impl IntoIterator<Item = ClassId>) -> ByClass<()> {
        ByClass::new(schema, classes.into_iter().map(|class| (class, ())))
    }
}
