//! The rules about values that a client does not have, or does not have yet.

use indexmap::IndexMap;

use super::Rules;
use super::facts::{Act, Writes};
use super::guards::Machines;
use crate::compile::unit::Unit;
use crate::schema::{ClassId, FieldId, Flags, Member, Origin, Type};
use crate::source::{Code, Set, Span};
use crate::syntax::ast::{Decl, Ident};

impl Rules<'_> {
    pub(super) fn unreplicated_variable(&mut self) {
        let schema = self.schema;
        let mut first_reads: IndexMap<FieldId, (Origin, Origin)> = IndexMap::new();
        for (function, fact) in self.client_facts() {
            if let Act::Read(field) = fact.act
                && schema[field].class == schema[function].class
                && let Some(write) = self.unsent_write(field)
            {
                let read = Origin { span: fact.span, ..schema[function].origin };
                let (first, _) = first_reads.entry(field).or_insert((read, write));
                *first = std::cmp::min_by_key(*first, read, |read| read.span.start);
            }
        }
        for (field, (read, write)) in first_reads {
            let name = self.spelling(schema[field].origin);
            let message = format!(
                "`{name}` is not replicated and only the server sets it, so a client reads its default"
            );
            self.warn_at(Code::UnreplicatedVariable, read, message)
                .note(&schema[write.source], write.span, "set only on the server")
                .help(format!(
                    "Add `reliable if (Role == ROLE_Authority) {name};` to the replication block, or set it in simulated code."
                ));
        }
    }

    /// A write of a plain variable that only the server writes, and that is never sent.
    fn unsent_write(&self, field: FieldId) -> Option<Origin> {
        let (variable, writes) = (&self.schema[field], &self.facts[field]);
        let is_set_elsewhere = variable
            .flags
            .intersects(Flags::EDITABLE | Flags::CONFIG | Flags::LOCALIZED | Flags::CONST)
            || self.schema[variable.class].flags.contains(Flags::NATIVE)
            || writes.on_client
            || writes.through_reference;
        let is_plain = !variable.ty.item().is_reference()
            && !matches!(variable.ty, Type::Array(_) | Type::Delegate(_));
        writes.on_server.filter(|_| is_plain && !is_set_elsewhere && variable.rule.is_none())
    }

    /// `replicated-config` and `replicated-array`: names in a replication block whose values do not arrive.
    pub(super) fn unsent_values(&mut self, units: &[Unit]) {
        for (class, unit) in self.schema.class_ids().zip(units).filter(|(_, unit)| unit.own) {
            for decl in &unit.file().decls {
                if let Decl::Replication(statements) = decl {
                    statements
                        .iter()
                        .flat_map(|statement| &statement.names)
                        .for_each(|&word| self.listed(class, word));
                }
            }
        }
    }

    fn listed(&mut self, class: ClassId, word: Ident) {
        let schema = self.schema;
        let origin = Origin { span: word.span, ..schema[class].origin };
        let name = self.spelling(origin);
        if let Some(&Member::Field(field)) = schema[class].members.get(&word.name) {
            if schema[field].flags.contains(Flags::CONFIG) {
                let message = format!(
                    "`{name}` is a config variable, so a client keeps its own setting and never gets the server's"
                );
                self.warn_at(Code::ReplicatedConfig, origin, message);
            }
            if let Type::Array(element) = schema[field].ty {
                let message =
                    format!("`{name}` is a dynamic array, so it is never sent to a client");
                self.warn_at(Code::ReplicatedArray, origin, message).help(format!(
                    "Give it a fixed size, as in `var {} {name}[16];`, and replicate a count beside it.",
                    schema.type_name(element.ty())
                ));
            }
        } else if let Some(&function) = schema[class].functions.get(&word.name)
            && let Some(param) =
                schema[function].params.iter().find(|param| matches!(param.ty, Type::Array(_)))
        {
            let message = format!(
                "`{}` is a dynamic array, so it is empty when `{name}` arrives",
                schema.text(param.name)
            );
            self.warn_at(Code::ReplicatedArray, origin, message);
        }
    }

    pub(super) fn read_before_replication(&mut self) {
        let (schema, engine, classes, is_client_code) =
            (self.schema, self.engine, self.classes, self.is_client_code());
        let arrives_later = |field: FieldId| {
            let declarer = Some(schema[field].class);
            [engine.owner, engine.instigator].contains(&Some(field))
                || (schema[field].rule.is_some()
                    && ![Some(engine.actor), engine.pawn].contains(&declarer))
        };
        for id in
            self.own_functions().filter(|&id| engine.is_start_up(&schema[id]) && is_client_code(id))
        {
            // A `bNoDelete` actor is loaded with the map, and has its placed values from the start.
            if classes.default(schema[id].class, engine.no_delete) != 0 {
                continue;
            }
            let mut settled = Set::default();
            for fact in &self.facts[id].facts {
                match fact.act {
                    Act::Write(field) => _ = settled.insert(field),
                    Act::Read(field)
                        if fact.on.contains(Machines::CLIENT)
                            && arrives_later(field)
                            && settled.insert(field) =>
                    {
                        let (name, event) =
                            (self.spelling(schema[field].origin), self.spelling(schema[id].origin));
                        let message = format!(
                            "on a client, `{name}` has not arrived yet when `{event}` runs"
                        );
                        self.warn(Code::ReadBeforeReplication, id, fact.span, message);
                    }
                    _ => {}
                }
            }
        }
    }

    pub(super) fn local_clock(&mut self) {
        let schema = self.schema;
        for (function, fact) in self.client_facts() {
            if let Act::CompareClock(field) = fact.act
                && let Writes { on_client: false, from_clock: Some(stamp), .. } = self.facts[field]
            {
                let name = self.spelling(schema[field].origin);
                let message = format!(
                    "`{name}` holds the server's `Level.TimeSeconds`, but a client counts from its own start"
                );
                self.warn(Code::LocalClock, function, fact.span, message)
                    .note(&schema[stamp.source], stamp.span, "set from the server's clock")
                    .help(format!("Use `Level.ServerTime`, both here and where `{name}` is set."));
            }
        }
    }

    pub(super) fn game_on_client(&mut self) {
        for (function, fact) in self.client_and_hud_facts() {
            let mut warn = |span: Span, message: &str, help: Option<&str>| {
                self.warn(Code::GameOnClient, function, span, message.to_owned())
                    .suggest(help.map(str::to_owned));
            };
            match fact.act {
                Act::UseGame => warn(
                    fact.span,
                    "`Level.Game` is `None` on a client, so this gives \"Accessed None\"",
                    None,
                ),
                Act::ReadControllerList => warn(
                    fact.span,
                    "`Level.ControllerList` is `None` on a client, so this finds nobody",
                    Some(
                        "Use `Level.GetLocalPlayerController()` or the replicated `Level.GRI`, or put this under `if (Role == ROLE_Authority)`.",
                    ),
                ),
                _ => {}
            }
        }
    }
}
