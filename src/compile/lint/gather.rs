//! Walks one typed tree, and records what it does and which machines get to each place.
//!
//! The walk goes in the order of evaluation, and carries the set of machines that may be at the
//! current place. A condition narrows that set for each branch, a jump empties it, and branches
//! that meet unite theirs. Where control flow is not followed, as at a label, any machine may be.
//!
//! It recurses only as deep as the tree, which the parser bounds.

use super::engine::EngineItems;
use super::facts::{BodyFacts, Fact, Facts, Operation};
use super::guards::{MachineValues, Machines};
use crate::compile::tree::{
    Action, Argument, Arithmetic, Call, Comparison, Dispatch, Kind, Label, LocalId, Statement,
    Tree, TypedExpr,
};
use crate::schema::{
    ClassId, Constant, Element, FieldId, Flags, FuncId, Function, FunctionKind, Origin, Schema,
    Type,
};
use crate::source::{Map, Name, Span};

struct Walker<'a> {
    schema: &'a Schema,
    engine: &'a EngineItems,
    function: &'a Function,
    /// The body runs in a prediction window.
    is_predicted: bool,
    tree: &'a Tree,
    facts: &'a mut Facts,
    body: BodyFacts,
    /// The machines that get to where the walk is.
    here: Machines,
    /// The machines that have left the innermost loop or `switch` by `break`.
    broken_out: Machines,
    /// The machines that jump to each `case`, by its label.
    cases: Map<u32, Machines>,
    /// The hidden local that holds the value of the latest `switch`, and that value.
    switched: Option<(LocalId, MachineValues)>,
    /// How often `Level.TimeSeconds` has been read so far. A value is made from the clock if this
    /// grows while it is walked.
    clock_reads: usize,
    /// The walk is within the arguments of a native whose result is not used, such as `PlaySound`.
    /// `GotoState` does not count.
    is_in_effect: bool,
}

/// What is known of a value that is stored.
#[derive(Clone, Copy, Default)]
struct StoredValue {
    is_zero: bool,
    is_from_clock: bool,
}

/// Adds the facts of the function `id`, whose body is `tree`, to `facts`.
pub fn body(schema: &Schema, engine: &EngineItems, id: FuncId, tree: &Tree, facts: &mut Facts) {
    let mut walker = Walker {
        schema,
        engine,
        function: &schema[id],
        is_predicted: schema.is_predicted(id),
        tree,
        facts,
        body: BodyFacts { is_empty: is_empty(tree), ..BodyFacts::default() },
        here: Machines::all(),
        broken_out: Machines::empty(),
        cases: Map::default(),
        switched: None,
        clock_reads: 0,
        is_in_effect: false,
    };
    walker.note_bool_arrays();
    walker.statements(&tree.statements);
    let mut body = walker.body;
    body.facts.shrink_to_fit();
    facts.bodies[id.0 as usize] = body;
}

impl Walker<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.action {
            Action::Eval(value) | Action::Latent(value) => match &value.without_casts().kind {
                Kind::Call(call) => self.call(call, value.without_casts(), false),
                _ => self.visit(value),
            },
            Action::Assign(target, value) => self.assignment(target, value),
            Action::If(arms, otherwise) => {
                let mut after = Machines::empty();
                for (test, then) in arms {
                    let before = self.here;
                    let known = self.expr(test);
                    self.here = before & known.may_be(true);
                    self.statements(then);
                    after |= self.here;
                    self.here = before & known.may_be(false);
                }
                self.statements(otherwise);
                self.here |= after;
            }
            Action::Loop { test, body_first, step, body, .. } => {
                let before = self.here;
                if !body_first && let Some(test) = test {
                    self.here = before & self.expr(test).may_be(true);
                }
                self.loop_body(body);
                self.statements(step);
                if *body_first && let Some(test) = test {
                    self.visit(test);
                }
                self.here |= before;
            }
            Action::Foreach { items, variable, body } => {
                self.visit(items);
                self.write(variable, StoredValue::default());
                self.loop_body(body);
            }
            Action::Switch { cases, default, body } => self.switch(cases, *default, body),
            // A `goto` or a change of state is not followed, so any machine may arrive at a label
            // that is not a `case`.
            Action::Label(label) => {
                self.here |= self.cases.get(&label.0).copied().unwrap_or(Machines::all())
            }
            Action::Assert(test) => self.visit(test),
            Action::Return(Some(value)) | Action::GotoName(value) => {
                self.body.may_hold_on = self.expr(value).may_be(true);
                self.here = Machines::empty();
            }
            Action::Break => self.broken_out |= std::mem::take(&mut self.here),
            Action::Return(None) | Action::Goto(..) | Action::Continue => {
                self.here = Machines::empty()
            }
        }
    }

    /// Walks the body of a loop. Any machine that starts it is taken to come out of it, so its
    /// `break`s add nothing, and must not be credited to an enclosing `switch`.
    fn loop_body(&mut self, body: &[Statement]) {
        let before = self.here;
        let broken_out = self.broken_out;
        self.statements(body);
        self.here |= before;
        self.broken_out = broken_out;
    }

    fn switch(&mut self, cases: &[(TypedExpr, Label)], default: Option<Label>, body: &[Statement]) {
        for (test, label) in cases {
            let known = self.expr(test);
            self.cases.insert(label.0, self.here & known.may_be(true));
            self.here &= known.may_be(false);
        }
        let mut unmatched = std::mem::take(&mut self.here);
        if let Some(default) = default {
            self.cases.insert(default.0, std::mem::take(&mut unmatched));
        }
        // A machine that matches nothing goes on after the `switch`, as if by `break`.
        let outer = std::mem::replace(&mut self.broken_out, unmatched);
        self.statements(body);
        self.here |= std::mem::replace(&mut self.broken_out, outer);
    }

    fn assignment(&mut self, target: &TypedExpr, value: &TypedExpr) {
        let (known, stored) = self.stored_value(value);
        match target.kind {
            // A local without a name is one in which the checker keeps the value of a `switch`.
            Kind::Local(id) if self.tree.locals[id.0 as usize].name == Name::NONE => {
                self.switched = Some((id, known))
            }
            _ => self.write(target, stored),
        }
    }

    /// Walks the right side of an assignment.
    fn stored_value(&mut self, value: &TypedExpr) -> (MachineValues, StoredValue) {
        let clock_reads = self.clock_reads;
        let known = self.expr(value);
        (
            known,
            StoredValue { is_zero: is_zero(value), is_from_clock: self.clock_reads > clock_reads },
        )
    }

    /// Walks an expression for its facts alone.
    fn visit(&mut self, expr: &TypedExpr) {
        self.expr(expr);
    }

    /// Walks an expression whose value the script uses, and returns what is known of that value.
    fn expr(&mut self, expr: &TypedExpr) -> MachineValues {
        match &expr.kind {
            Kind::Const(Constant::Word(word)) if expr.ty != Type::Float => {
                return MachineValues::constant(*word);
            }
            Kind::Local(id) => {
                if let Some((local, value)) = self.switched
                    && local == *id
                {
                    return value;
                }
            }
            Kind::Field(object, field) => return self.read(object.as_deref(), *field, expr),
            Kind::Convert(inner) => return self.conversion(inner, expr.ty),
            Kind::Not(inner) => return self.expr(inner).not(),
            Kind::And(a, b) => {
                let first = self.expr(a);
                return first.and(self.guarded_operand(first.may_be(true), b));
            }
            Kind::Or(a, b) => {
                let first = self.expr(a);
                return first.or(self.guarded_operand(first.may_be(false), b));
            }
            Kind::Compare(comparison, a, b) => {
                if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
                    self.note_clock_comparison(a, b, expr.word);
                }
                return self.expr(a).compare(*comparison, self.expr(b));
            }
            Kind::Arithmetic(op, a, b) => {
                if *op == Arithmetic::Sub {
                    self.note_clock_comparison(a, b, expr.word);
                }
                self.visit(a);
                self.visit(b);
            }
            Kind::Update { place, value, .. } => {
                if let Some((None, field, whole)) = variable_of(place) {
                    self.read(None, field, whole);
                }
                let (_, stored) = self.stored_value(value);
                self.note_length_update(place);
                self.write(place, StoredValue { is_zero: false, ..stored });
            }
            Kind::Splice { operands, .. } => {
                for operand in &operands[1..] {
                    self.visit(operand);
                }
                self.write(&operands[0], StoredValue::default());
            }
            Kind::Call(call) => self.call(call, expr, true),
            Kind::Defaults(object) | Kind::Binding(object, _) => {
                self.member_object(object.as_deref(), expr.span)
            }
            _ => expr.for_each_child(&mut |child| self.visit(child)),
        }
        MachineValues::UNKNOWN
    }

    /// Walks the right operand of `&&` or `||`, which only `machines` evaluate.
    fn guarded_operand(&mut self, machines: Machines, operand: &TypedExpr) -> MachineValues {
        let before = self.here;
        self.here &= machines;
        let known = self.expr(operand);
        self.here = before;
        known
    }

    fn conversion(&mut self, operand: &TypedExpr, to: Type) -> MachineValues {
        let known = self.expr(operand);
        match (operand.ty, to) {
            (_, Type::Bool) => known.as_bool(),
            (Type::Object(class), Type::Object(ancestor))
                if self.schema.descends(class, ancestor) =>
            {
                known
            }
            (Type::Object(_), Type::Object(_)) => known.narrowed(),
            (Type::Byte | Type::Enum(_), Type::Byte | Type::Enum(_) | Type::Int) => known,
            _ => MachineValues::UNKNOWN,
        }
    }

    /// Walks the `object` of `object.member`, and notes if it is `Level.Game`.
    fn member_object(&mut self, object: Option<&TypedExpr>, member: Span) {
        let Some(object) = object else { return };
        self.visit(object);
        if is_variable(object, self.engine.game) {
            self.note(Operation::UseGame, object.span.to(member));
        }
    }

    /// Notes a read of `field`, of `object` or else of `self`. `whole` is the expression for it.
    fn read(
        &mut self,
        object: Option<&TypedExpr>,
        field: FieldId,
        whole: &TypedExpr,
    ) -> MachineValues {
        let engine = self.engine;
        self.member_object(object, whole.word);
        match object {
            None => self.note_variable(Operation::Read(field), whole.word),
            Some(TypedExpr { kind: Kind::Defaults(_), .. }) => return MachineValues::UNKNOWN,
            Some(_) => {}
        }
        if Some(field) == engine.controller_list {
            self.note(Operation::ReadControllerList, whole.span);
        }
        if Some(field) == engine.time_seconds {
            self.clock_reads += 1;
        }
        match object {
            _ if Some(field) == engine.net_mode => MachineValues::NET_MODE,
            _ if Some(field) == engine.game => MachineValues::GAME,
            None if field == engine.role => MachineValues::ROLE,
            // Some replication conditions test `RemoteRole` to say which way a value goes.
            None if field == engine.remote_role
                && self.function.kind == FunctionKind::Condition =>
            {
                MachineValues::REMOTE_ROLE
            }
            _ => MachineValues::UNKNOWN,
        }
    }

    /// Notes a write to `place`. Writing an element, a member or a length writes the variable.
    fn write(&mut self, place: &TypedExpr, stored: StoredValue) {
        match &place.kind {
            Kind::Index(whole, index) => {
                self.visit(index);
                self.write(whole, stored);
            }
            Kind::Member(whole, _) | Kind::Length(whole) => self.write(whole, stored),
            Kind::Field(object, field) => {
                self.member_object(object.as_deref(), place.word);
                self.write_variable(object.as_deref(), *field, place.word, stored);
            }
            _ => {}
        }
    }

    fn write_variable(
        &mut self,
        object: Option<&TypedExpr>,
        field: FieldId,
        span: Span,
        stored: StoredValue,
    ) {
        let engine = self.engine;
        let origin = Origin { span, ..self.function.origin };
        let on_client = self.may_be_client();
        let is_servers = self.is_in_class_of_server() || !self.here.contains(Machines::CLIENT);
        let writes = &mut self.facts.writes[field.0 as usize];
        if on_client {
            writes.on_client = true;
            writes.is_unpredicted_on_client |= !self.is_predicted;
            writes.is_cleared_on_client |= stored.is_zero;
        } else {
            writes.on_server.get_or_insert(origin);
        }
        if stored.is_from_clock {
            writes.from_clock.get_or_insert(origin);
        }
        writes.through_reference |= object.is_some() && !is_servers;
        if Some(field) == engine.net_notify
            && !stored.is_zero
            && let Some(class) = self.target_class(object)
        {
            self.facts.set_net_notify.push(class);
        }
        if Some(field) == engine.add_to_server_packages && !stored.is_zero {
            self.note_own_package_sent(object);
        }
        if object.is_some() {
            self.body.unlinks_other_actor |=
                field == engine.remote_role || Some(field) == engine.tear_off;
            return;
        }
        if field == engine.remote_role {
            self.facts.set_remote_role.push(self.function.class);
        }
        self.note_variable(Operation::Write(field), span);
    }

    fn call(&mut self, call: &Call, whole: &TypedExpr, is_result_used: bool) {
        let (callee, span) = (&self.schema[call.function], whole.word);
        self.member_object(call.object.as_ref(), span);
        if self.is_own() {
            self.facts.called.insert(callee.name);
        }
        if Some(call.function) == self.engine.rand && !self.is_in_effect {
            self.note(Operation::DrawNumber, span);
        }
        let is_effect = callee.flags.contains(Flags::NATIVE)
            && !is_result_used
            && Some(call.function) != self.engine.goto_state;
        let was_in_effect = self.is_in_effect;
        self.is_in_effect |= is_effect;
        for argument in &call.arguments {
            match argument {
                Argument::Omitted => {}
                Argument::Value(value) => self.visit(value),
                Argument::Out(place) => {
                    self.note_length_update(place);
                    self.write(place, StoredValue::default());
                }
            }
        }
        self.is_in_effect = was_in_effect;
        self.body.asks_for_local_player |=
            Some(callee.name) == self.engine.get_local_player_controller;
        if Some(call.function) == self.engine.add_to_package_map {
            self.note_package_sent(call);
        }
        if callee.flags.contains(Flags::NATIVE) {
            return self.native_call(call, span);
        }
        let class = call.object.as_ref().and_then(|object| self.schema.class_of_type(object.ty));
        // A function that `Super(C)` borrows from a class that is no ancestor is not followed.
        let is_borrowed = call.dispatch == Dispatch::Super
            && !self.schema.descends(self.function.class, callee.class);
        if class.is_none() && !is_borrowed {
            self.note(Operation::Call(call.function, call.dispatch), span);
        }
        // The remaining facts are about calls that a proxy skips.
        if callee.flags.intersects(Flags::SIMULATED | Flags::STATIC) || callee.rule.is_some() {
            return;
        }
        if is_result_used && call.dispatch != Dispatch::Super && callee.delegate.is_none() {
            self.note(Operation::UseResult(class, call.function), span);
        }
        let name = self.schema[callee.origin.source].slice(callee.origin.span);
        if is_named_for("Server", name) {
            self.note(Operation::CallServer(call.function), span);
        }
    }

    /// Notes a call of one of the few natives that matter to a rule.
    fn native_call(&mut self, call: &Call, span: Span) {
        let (engine, native, object) = (self.engine, Some(call.function), call.object.as_ref());
        let Some(first) = call.arguments.first().and_then(Argument::expr) else { return };
        match &first.without_casts().kind {
            Kind::Const(Constant::Class(class)) if native == engine.spawn => {
                self.note(Operation::Spawn(*class), span)
            }
            Kind::Const(Constant::Name(state))
                if native == engine.goto_state || native == engine.goto_state_since =>
            {
                if let Some(state) = self.schema.names.find(state) {
                    let class = object.and_then(|object| self.schema.class_of_type(object.ty));
                    self.note(Operation::Enter(class, state), span);
                }
            }
            _ if native == engine.spawn
                && let Some((None, field, _)) = variable_of(first.without_casts()) =>
            {
                self.note(Operation::SpawnFrom(field), span)
            }
            _ if engine.moves.contains(&call.function) && object.is_none() => {
                self.note(Operation::Move, span)
            }
            _ if native == engine.set_timer && !is_zero(first) => self.note_timer_start(object),
            _ if native == engine.set_owner && object.is_none() => {
                if let Some(owner) = engine.owner {
                    self.note_variable(Operation::Write(owner), span);
                }
            }
            _ => {}
        }
    }

    fn note_timer_start(&mut self, object: Option<&TypedExpr>) {
        if object.is_none() {
            self.facts.start_timer.push(self.function.class);
        }
        // `Timer` can only restart a timer that something else has started on that machine.
        let is_restart = object.is_none() && self.engine.is_timer(self.function);
        if self.may_be_client()
            && !is_restart
            && let Some(class) = self.target_class(object)
        {
            self.facts.start_timer_on_client.push(class);
        }
    }

    /// Notes a call of `AddToPackageMap`. With no name, it sends the package of its actor.
    fn note_package_sent(&mut self, call: &Call) {
        let package = match call.values().next().map(|name| &name.without_casts().kind) {
            None => return self.note_own_package_sent(call.object.as_ref()),
            Some(Kind::Const(Constant::Text(name))) => &**name,
            // A name that is worked out may well be that of the caller's package.
            Some(_) => self.schema.text(self.schema[self.function.class].package),
        };
        if self.is_own() {
            self.facts.sent_packages.insert(package.to_ascii_lowercase());
        }
    }

    fn note_own_package_sent(&mut self, object: Option<&TypedExpr>) {
        if self.is_own() {
            let class = self.target_class(object).unwrap_or(self.function.class);
            self.facts.send_own_package.push(class);
        }
    }

    fn note_bool_arrays(&mut self) {
        for local in &self.tree.locals {
            if let (Type::Array(Element::Bool), Some(span)) = (local.ty, local.span)
                && self.is_own()
            {
                self.facts.bool_array_locals.push(Origin { span, ..self.function.origin });
            }
        }
    }

    /// Notes if `place`, which an operator or a call changes, is the length of an array.
    fn note_length_update(&mut self, place: &TypedExpr) {
        if matches!(place.kind, Kind::Length(_)) && self.is_own() {
            self.facts.length_updates.push(Origin { span: place.span, ..self.function.origin });
        }
    }

    /// Whether the body is in one of the user's packages.
    fn is_own(&self) -> bool {
        self.schema[self.function.class].own
    }

    /// Notes if one operand is `Level.TimeSeconds` and the other is a replicated number.
    fn note_clock_comparison(&mut self, a: &TypedExpr, b: &TypedExpr, operator: Span) {
        for (clock, other) in [(a, b), (b, a)] {
            if is_variable(clock, self.engine.time_seconds)
                && let Some((_, field, _)) = variable_of(other.without_casts())
                && self.schema[field].rule.is_some()
                && self.schema[field].ty.item().is_number()
            {
                self.note(Operation::CompareClock(field), operator);
            }
        }
    }

    /// Whether the body is in a game type, a mutator or a set of rules, which run on the server.
    fn is_in_class_of_server(&self) -> bool {
        let EngineItems { game_info, mutator, game_rules, .. } = *self.engine;
        let mut kinds = [game_info, mutator, game_rules].into_iter().flatten();
        kinds.any(|kind| self.schema.descends(self.function.class, kind))
    }

    /// Whether the walk is in simulated code, and outside server-only places.
    fn may_be_client(&self) -> bool {
        self.function.flags.contains(Flags::SIMULATED) && self.here.contains(Machines::CLIENT)
    }

    /// The class of `object`, or of `self`. `None` for a plain `Actor`, since a reference that
    /// may be to any actor says nothing about one class.
    fn target_class(&self, object: Option<&TypedExpr>) -> Option<ClassId> {
        match object {
            Some(object) => {
                self.schema.class_of_type(object.ty).filter(|&class| class != self.engine.actor)
            }
            None => Some(self.function.class),
        }
    }

    /// Records a read or a write. The rules ask about those only in simulated code.
    fn note_variable(&mut self, operation: Operation, span: Span) {
        if self.function.flags.contains(Flags::SIMULATED) {
            self.note(operation, span);
        }
    }

    /// Records a fact at the current place, if it is one that [`Operation`] says is kept.
    fn note(&mut self, operation: Operation, span: Span) {
        let class = self.function.class;
        let is_in_graph = matches!(operation, Operation::Call(..) | Operation::Enter(..));
        let is_kept = if is_in_graph { self.schema.is_actor(class) } else { self.is_own() };
        if is_kept {
            self.body.facts.push(Fact { operation, on: self.here, span });
        }
    }
}

/// Whether `name` says that its calls go to `receiver`, as `ServerFire` does for `Server`.
pub fn is_named_for(receiver: &str, name: &str) -> bool {
    name.strip_prefix(receiver)
        .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_uppercase()))
}

/// Whether running the body is the same as skipping it.
fn is_empty(tree: &Tree) -> bool {
    let is_idle = |statement: &Statement| match &statement.action {
        Action::Label(_) | Action::Return(None) => true,
        Action::Return(Some(value)) => is_zero(value),
        _ => false,
    };
    // A function that begins with its `return` has been switched off.
    let is_cut_short = tree
        .statements
        .first()
        .is_some_and(|first| matches!(first.action, Action::Return(_)) && is_idle(first));
    !tree.is_faulty && (is_cut_short || tree.statements.iter().all(is_idle))
}

/// Whether it is a literal for the zero value of its type.
fn is_zero(value: &TypedExpr) -> bool {
    match &value.without_casts().kind {
        Kind::Zero | Kind::Const(Constant::Word(0) | Constant::Triple([0, 0, 0])) => {
            value.ty != Type::String
        }
        Kind::Const(Constant::Text(text)) => text.is_empty(),
        Kind::Const(Constant::Name(name)) => name.is_empty() || name.eq_ignore_ascii_case("None"),
        _ => false,
    }
}

/// Whether `value` is that variable of some object, or a cast of it.
fn is_variable(value: &TypedExpr, wanted: Option<FieldId>) -> bool {
    matches!(value.without_casts().kind, Kind::Field(_, field) if Some(field) == wanted)
}

/// The variable that `place` is, or is a part of: its object, itself, and the expression for it.
fn variable_of(mut place: &TypedExpr) -> Option<(Option<&TypedExpr>, FieldId, &TypedExpr)> {
    loop {
        match &place.kind {
            Kind::Index(whole, _) | Kind::Member(whole, _) | Kind::Length(whole) => place = whole,
            Kind::Field(object, field) => return Some((object.as_deref(), *field, place)),
            _ => return None,
        }
    }
}
