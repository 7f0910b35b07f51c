//! The rules about what works here, but not in the game that a mod is written for.
//!
//! They apply only on a game's own scripts. The game compiles all of this without a word.

use super::Rules;
use super::classes::ByClass;
use super::facts::Operation;
use crate::schema::{ClassId, Element, Origin, Type};
use crate::source::{Code, Map, Name, Set};

impl Rules<'_> {
    /// Warns of a mutator that needs its package on clients, when nothing has the server send it.
    /// Clients then get no actor of that package, so the mutator works only offline.
    pub(super) fn unsent_package(&mut self) {
        let (schema, engine, classes) = (self.schema, self.engine, self.classes);
        if engine.add_to_server_packages.is_none() && engine.add_to_package_map.is_none() {
            return;
        }
        let sent = self.sent_packages();
        let senders = ByClass::marking(schema, self.facts.send_own_package.iter().copied());
        let of_game_types = self.mutators_of_game_types();
        let needs = self.needs_of_mutators();
        for class in schema.class_ids() {
            if !schema[class].own
                || !classes.is_a(class, engine.mutator)
                || !schema.is_concrete(class)
            {
                continue;
            }
            let package = schema[class].package;
            let is_sent = sent.contains(&package)
                || of_game_types.contains(&class)
                || classes.default(class, engine.add_to_server_packages) != 0
                || senders.any_in_lineage(schema, class);
            let need = schema.ancestry(class).find_map(|ancestor| needs.get(&ancestor));
            if !is_sent && let Some(&(origin, label)) = need {
                let message = format!(
                    "`{}` needs the package `{}` on clients, but the game will not send it unless \
                     the server lists it in `ServerPackages`",
                    self.spelling(schema[class].origin),
                    schema.text(package)
                );
                self.warn_at(Code::UnsentPackage, schema[class].origin, message).note(
                    &schema[origin.source],
                    origin.span,
                    label,
                );
            }
        }
    }

    /// The user's packages that may be sent whichever of their mutators runs.
    fn sent_packages(&self) -> Set<Name> {
        let (schema, engine, classes, facts) = (self.schema, self.engine, self.classes, self.facts);
        let is_named = |class: ClassId| {
            facts.sent_packages.contains(&schema.text(schema[class].package).to_ascii_lowercase())
        };
        let own = schema.class_ids().filter(|&class| schema[class].own);
        let sent = own.filter(|&class| is_named(class));
        // A mutator's call runs only with that mutator, but any of them may spawn another actor.
        let helpers = facts
            .send_own_package
            .iter()
            .copied()
            .filter(|&class| !classes.is_a(class, engine.mutator));
        sent.chain(helpers).map(|class| schema[class].package).collect()
    }

    /// The mutators that are the `MutatorClass` of a game type in their own package. The game sends
    /// the package of its game type.
    fn mutators_of_game_types(&self) -> Set<ClassId> {
        let (schema, classes) = (self.schema, self.classes);
        let mut mutators = Set::default();
        for game in schema.class_ids().filter(|&class| classes.is_a(class, self.engine.game_info)) {
            let path = classes.default_text(game, self.engine.mutator_class);
            if let Some(mutator) = schema.class_by_path(path, Some(game))
                && schema[mutator].package == schema[game].package
            {
                mutators.insert(mutator);
            }
        }
        mutators
    }

    /// For each of the user's mutators, the first place in it that needs its package on clients,
    /// and a label for that place.
    fn needs_of_mutators(&self) -> Map<ClassId, (Origin, &'static str)> {
        let (schema, classes) = (self.schema, self.classes);
        let is_client_code = self.is_client_code();
        let mut needs = Map::default();
        for id in self.own_functions() {
            let (class, origin) = (schema[id].class, schema[id].origin);
            if !classes.is_a(class, self.engine.mutator) {
                continue;
            }
            if is_client_code(id) {
                needs.entry(class).or_insert((origin, "this is meant to run on clients"));
            }
            for fact in &self.facts[id].facts {
                if let Operation::Spawn(spawned) = fact.operation
                    && classes.is_proxy(spawned)
                    && schema[spawned].package == schema[class].package
                {
                    let origin = Origin { span: fact.span, ..origin };
                    needs.entry(class).or_insert((origin, "this actor is meant to reach clients"));
                }
            }
        }
        needs
    }

    /// Warns of each variable, member, local and parameter that is an `array<bool>`.
    pub(super) fn bool_array(&mut self) {
        let schema = self.schema;
        let fields = schema
            .fields
            .iter()
            .filter(|field| schema[field.class].own && field.ty == Type::Array(Element::Bool));
        for origin in
            fields.map(|field| field.origin).chain(self.facts.bool_array_locals.iter().copied())
        {
            let message = format!(
                "`{}` is an `array<bool>`, and the game ignores assignments to the elements of one",
                self.spelling(origin)
            );
            self.warn_at(Code::BoolArray, origin, message);
        }
    }

    /// Warns where the length of an array is changed by `++`, `+=` and the like, or is passed as
    /// an `out` argument.
    pub(super) fn length_update(&mut self) {
        for &origin in &self.facts.length_updates {
            let message = "the game does not resize an array whose `Length` is changed in place, \
                           and may crash";
            self.warn_at(Code::LengthUpdate, origin, message.to_owned());
        }
    }
}
