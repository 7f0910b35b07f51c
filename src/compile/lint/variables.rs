//! The rules about values that a client does not have, or does not have yet.
//!
//! A copy starts with the defaults of its class, and after its start-up events gets only the
//! replicated variables. It also has its own clock, and neither the game nor the controller list.

use indexmap::IndexMap;

use super::Rules;
use super::facts::{Operation, Writes};
use super::guards::Machines;
use crate::compile::unit::Unit;
use crate::schema::{ClassId, FieldId, Flags, Member, Origin, Type};
use crate::source::{Code, Set};
use crate::syntax::ast::{Decl, Ident};

impl Rules<'_> {
    /// Warns where client code reads a variable that only the server sets and that is not
    /// replicated. Each variable is reported once, at the first read in the text.
    pub(super) fn unreplicated_variable(&mut self) {
        let schema = self.schema;
        // For each variable, a client's first read and the server's write.
        let mut first_reads: IndexMap<FieldId, (Origin, Origin)> = IndexMap::new();
        for (function, fact) in self.client_facts() {
            if let Operation::Read(field) = fact.operation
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
                "`{name}` is not replicated and only the server sets it, \
                 so a client reads its default"
            );
            self.warn_at(Code::UnreplicatedVariable, read, message)
                .note(&schema[write.source], write.span, "set only on the server")
                .help(format!(
                    "Add `reliable if (Role == ROLE_Authority) {name};` to the replication block, \
                     or set it in simulated code."
                ));
        }
    }

    /// The server's first write of `field`, if a client has no way to get a value for it. Variables
    /// that hold references, dynamic arrays or delegates are not judged.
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

    /// Warns of names in a replication block whose values may not arrive. The warnings are
    /// `replicated-config` and `replicated-array`.
    pub(super) fn unsent_values(&mut self, units: &[Unit]) {
        for (class, unit) in self.schema.class_ids().zip(units).filter(|(_, unit)| unit.own) {
            for decl in &unit.file().decls {
                let Decl::Replication(statements) = decl else { continue };
                for &word in statements.iter().flat_map(|statement| &statement.names) {
                    self.check_listed_name(class, word);
                }
            }
        }
    }

    fn check_listed_name(&mut self, class: ClassId, word: Ident) {
        let schema = self.schema;
        let origin = Origin { span: word.span, ..schema[class].origin };
        let name = self.spelling(origin);
        if let Some(&Member::Field(field)) = schema[class].members.get(&word.name) {
            if self.may_keep_own_setting(field) {
                let message = format!(
                    "`{name}` is a config variable, so in the game a client keeps its own default \
                     when the server's setting is {}",
                    match schema[field].ty.item() {
                        Type::Bool => "false",
                        Type::String => "empty",
                        Type::Name | Type::Object(_) | Type::Class(_) => "`None`",
                        _ => "zero",
                    }
                );
                self.warn_at(Code::ReplicatedConfig, origin, message);
            }
            if let Type::Array(element) = schema[field].ty {
                let message =
                    format!("`{name}` is a dynamic array, so it is never sent to a client");
                self.warn_at(Code::ReplicatedArray, origin, message).help(format!(
                    "Give it a fixed size, as in `var {} {name}[16];`, \
                     and replicate a count beside it.",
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

    /// Whether a client may be left with its own value of a `config` variable. The game's first
    /// update leaves out one that is zero, which is right only if the client's is zero too.
    fn may_keep_own_setting(&self, field: FieldId) -> bool {
        let variable = &self.schema[field];
        let senders = self.facts.senders(self.schema, variable.rule);
        variable.flags.contains(Flags::CONFIG)
            && senders.intersects(Machines::DEDICATED | Machines::LISTEN)
            && !matches!(variable.ty, Type::Array(_))
            && !self.facts[field].is_cleared_on_client
            && self.classes.has_nonzero_default(field)
    }

    /// Warns where a start-up event reads a replicated variable, which a client has yet to receive.
    pub(super) fn read_before_replication(&mut self) {
        let (schema, engine, classes) = (self.schema, self.engine, self.classes);
        let is_client_code = self.is_client_code();
        // Of the variables that `Actor` and `Pawn` declare, only these two are judged.
        let arrives_later = |field: FieldId| {
            let declarer = Some(schema[field].class);
            [engine.owner, engine.instigator].contains(&Some(field))
                || (schema[field].rule.is_some()
                    && ![Some(engine.actor), engine.pawn].contains(&declarer))
        };
        for id in
            self.own_functions().filter(|&id| engine.is_start_up(&schema[id]) && is_client_code(id))
        {
            // A `bNoDelete` actor is loaded with the map, so it starts with its placed values.
            if classes.default(schema[id].class, engine.no_delete) != 0 {
                continue;
            }
            // The variables that the event has itself written, or that have been reported.
            let mut settled = Set::default();
            for fact in &self.facts[id].facts {
                match fact.operation {
                    Operation::Write(field) => {
                        settled.insert(field);
                    }
                    Operation::Read(field)
                        if fact.on.contains(Machines::CLIENT)
                            && arrives_later(field)
                            && !settled.contains(&field) =>
                    {
                        settled.insert(field);
                        let name = self.spelling(schema[field].origin);
                        let event = self.spelling(schema[id].origin);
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

    /// Warns where a client compares its own clock with a time that the server took from its clock.
    pub(super) fn local_clock(&mut self) {
        let schema = self.schema;
        for (function, fact) in self.client_facts() {
            if let Operation::CompareClock(field) = fact.operation
                && let Writes { is_unpredicted_on_client: false, from_clock: Some(stamp), .. } =
                    self.facts[field]
            {
                let name = self.spelling(schema[field].origin);
                let message = format!(
                    "`{name}` holds the server's `Level.TimeSeconds`, \
                     but a client counts from its own start"
                );
                self.warn(Code::LocalClock, function, fact.span, message)
                    .note(&schema[stamp.source], stamp.span, "set from the server's clock")
                    .help(format!("Use `Level.ServerTime`, both here and where `{name}` is set."));
            }
        }
    }

    /// Warns where client code uses `Level.Game` or `Level.ControllerList`.
    pub(super) fn game_on_client(&mut self) {
        for (function, fact) in self.client_and_hud_facts() {
            match fact.operation {
                Operation::UseGame => {
                    let message =
                        "`Level.Game` is `None` on a client, so this gives \"Accessed None\"";
                    self.warn(Code::GameOnClient, function, fact.span, message.to_owned());
                }
                Operation::ReadControllerList => {
                    let message =
                        "`Level.ControllerList` is `None` on a client, so this finds nobody";
                    self.warn(Code::GameOnClient, function, fact.span, message.to_owned()).help(
                        "Use `Level.GetLocalPlayerController()` or the replicated `Level.GRI`, \
                         or put this under `if (Role == ROLE_Authority)`.",
                    );
                }
                _ => {}
            }
        }
    }
}
