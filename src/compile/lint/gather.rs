//! One walk over a typed tree, which notes what it does and which machines get to each place.
//!
//! It recurses only as deep as the tree, which the parser bounds.

use super::engine::Engine;
use super::facts::{Act, Body, Fact, Facts};
use super::guards::{Known, Machines};
use crate::compile::tree::{
    Action, Argument, Arithmetic, Call, Comparison, Dispatch, Kind, Label, LocalId, Statement,
    Tree, TypedExpr,
};
use crate::schema::{
    ClassId, Constant, FieldId, Flags, FuncId, Function, FunctionKind, Origin, Schema, Type,
};
use crate::source::{Map, Name, Span};

struct Walker<'a> {
    schema: &'a Schema,
    engine: &'a Engine,
    function: &'a Function,
    tree: &'a Tree,
    facts: &'a mut Facts,
    body: Body,
    /// The machines that get to where the walk is.
    here: Machines,
    /// Those that have left the innermost loop or `switch` by `break`.
    broken_out: Machines,
    /// Those that jump to each `case`, by its label.
    cases: Map<u32, Machines>,
    /// The value of the last `switch`, and the hidden local that holds it.
    switched: Option<(LocalId, Known)>,
    /// How often `Level.TimeSeconds` has been read so far.
    clock_reads: usize,
}

/// What is known of a value that is stored.
#[derive(Clone, Copy, Default)]
struct Stored {
    is_zero: bool,
    is_from_clock: bool,
}

pub fn body(schema: &Schema, engine: &Engine, id: FuncId, tree: &Tree, facts: &mut Facts) {
    let mut walker = Walker {
        schema,
        engine,
        function: &schema[id],
        tree,
        facts,
        body: Body { is_empty: is_empty(tree), ..Body::default() },
        here: Machines::all(),
        broken_out: Machines::empty(),
        cases: Map::default(),
        switched: None,
        clock_reads: 0,
    };
    walker.statements(&tree.statements);
    let mut body = walker.body;
    body.facts.shrink_to_fit();
    facts.bodies[id.0 as usize] = body;
}

impl Walker<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.action {
            Action::Eval(value) | Action::Latent(value) => match &uncast(value).kind {
                Kind::Call(call) => self.call(call, uncast(value), false),
                _ => _ = self.expr(value),
            },
            Action::Assign(target, value) => self.assignment(target, value),
            Action::If(arms, otherwise) => {
                let mut after = Machines::empty();
                for (test, then) in arms {
                    let (before, known) = (self.here, self.expr(test));
                    self.here = before & known.may_be(true);
                    self.statements(then);
                    after |= self.here;
                    self.here = before & known.may_be(false);
                }
                self.statements(otherwise);
                self.here |= after;
            }
            Action::Loop { test, body_first, step, body, .. } => {
                let (before, mut test) = (self.here, test.as_ref());
                if let Some(test) = test.take_if(|_| !body_first) {
                    self.here = before & self.expr(test).may_be(true);
                }
                self.round(body);
                self.statements(step);
                test.into_iter().for_each(|test| _ = self.expr(test));
                self.here |= before;
            }
            Action::Foreach { items, variable, body } => {
                self.expr(items);
                self.write(variable, Stored::default());
                self.round(body);
            }
            Action::Switch { cases, default, body } => self.switch(cases, *default, body),
            // Who comes by a `goto`, or to a state's label, is not followed.
            Action::Label(label) => {
                self.here |= self.cases.get(&label.0).copied().unwrap_or(Machines::all())
            }
            Action::Assert(test) => _ = self.expr(test),
            Action::Return(Some(value)) | Action::GotoName(value) => {
                self.body.holds_on = self.expr(value).may_be(true);
                self.here = Machines::empty();
            }
            Action::Break => self.broken_out |= std::mem::take(&mut self.here),
            Action::Return(None) | Action::Goto(..) | Action::Continue => {
                self.here = Machines::empty()
            }
        }
    }

    /// The body of a loop. Whoever starts it may come out of it.
    fn round(&mut self, body: &[Statement]) {
        let (before, broken_out) = (self.here, self.broken_out);
        self.statements(body);
        (self.here, self.broken_out) = (self.here | before, broken_out);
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
        let outer = std::mem::replace(&mut self.broken_out, unmatched);
        self.statements(body);
        self.here |= std::mem::replace(&mut self.broken_out, outer);
    }

    fn assignment(&mut self, target: &TypedExpr, value: &TypedExpr) {
        let (known, stored) = self.stored(value);
        match target.kind {
            Kind::Local(id) if self.tree.locals[id.0 as usize].name == Name::NONE => {
                self.switched = Some((id, known))
            }
            _ => self.write(target, stored),
        }
    }

    fn stored(&mut self, value: &TypedExpr) -> (Known, Stored) {
        let (clock_reads, known) = (self.clock_reads, self.expr(value));
        (known, Stored { is_zero: is_zero(value), is_from_clock: self.clock_reads > clock_reads })
    }

    /// An expression whose value is used.
    fn expr(&mut self, expr: &TypedExpr) -> Known {
        match &expr.kind {
            Kind::Const(Constant::Word(word)) if expr.ty != Type::Float => {
                return Known::constant(*word);
            }
            Kind::Local(id) => {
                return self
                    .switched
                    .filter(|(held, _)| held == id)
                    .map_or(Known::NOTHING, |held| held.1);
            }
            Kind::Field(object, field) => return self.read(object.as_deref(), *field, expr),
            Kind::Convert(inner) => return self.conversion(inner, expr.ty),
            Kind::Not(inner) => return self.expr(inner).not(),
            Kind::And(a, b) => {
                let first = self.expr(a);
                return first.and(self.guarded(first.may_be(true), b));
            }
            Kind::Or(a, b) => {
                let first = self.expr(a);
                return first.or(self.guarded(first.may_be(false), b));
            }
            Kind::Compare(comparison, a, b) => {
                if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
                    self.against_clock(a, b, expr.word);
                }
                return self.expr(a).compare(*comparison, self.expr(b));
            }
            Kind::Arithmetic(op, a, b) => {
                if *op == Arithmetic::Sub {
                    self.against_clock(a, b, expr.word);
                }
                self.expr(a);
                self.expr(b);
            }
            Kind::Update { place, value, .. } => {
                if let Some((None, field, whole)) = variable_of(place) {
                    self.read(None, field, whole);
                }
                let (_, stored) = self.stored(value);
                self.write(place, Stored { is_zero: false, ..stored });
            }
            Kind::Splice { operands, .. } => {
                operands[1..].iter().for_each(|operand| _ = self.expr(operand));
                self.write(&operands[0], Stored::default());
            }
            Kind::Call(call) => self.call(call, expr, true),
            Kind::Defaults(object) | Kind::Binding(object, _) => {
                self.holder(object.as_deref(), expr.span)
            }
            _ => expr.for_each_child(&mut |child| _ = self.expr(child)),
        }
        Known::NOTHING
    }

    /// An operand that only `machines` evaluate.
    fn guarded(&mut self, machines: Machines, operand: &TypedExpr) -> Known {
        let before = self.here;
        self.here &= machines;
        let known = self.expr(operand);
        self.here = before;
        known
    }

    fn conversion(&mut self, operand: &TypedExpr, to: Type) -> Known {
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
            _ => Known::NOTHING,
        }
    }

    /// The object before the dot of a member, whose use ends with `member`.
    fn holder(&mut self, object: Option<&TypedExpr>, member: Span) {
        let Some(object) = object else { return };
        self.expr(object);
        if is_variable(object, self.engine.game) {
            self.note(Act::UseGame, object.span.to(member));
        }
    }

    fn read(&mut self, object: Option<&TypedExpr>, field: FieldId, whole: &TypedExpr) -> Known {
        let engine = self.engine;
        self.holder(object, whole.word);
        match object {
            None => self.note_variable(Act::Read(field), whole.word),
            Some(TypedExpr { kind: Kind::Defaults(_), .. }) => return Known::NOTHING,
            Some(_) => {}
        }
        if Some(field) == engine.controller_list {
            self.note(Act::ReadControllerList, whole.span);
        }
        self.clock_reads += usize::from(Some(field) == engine.time_seconds);
        match object {
            _ if Some(field) == engine.net_mode => Known::NET_MODE,
            _ if Some(field) == engine.game => Known::GAME,
            None if field == engine.role => Known::ROLE,
            // Some replication statements tell their direction by it.
            None if field == engine.remote_role
                && self.function.kind == FunctionKind::Condition =>
            {
                Known::REMOTE_ROLE
            }
            _ => Known::NOTHING,
        }
    }

    fn write(&mut self, place: &TypedExpr, stored: Stored) {
        match &place.kind {
            Kind::Index(whole, index) => {
                self.expr(index);
                self.write(whole, stored);
            }
            Kind::Member(whole, _) | Kind::Length(whole) => self.write(whole, stored),
            Kind::Field(object, field) => {
                self.holder(object.as_deref(), place.word);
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
        stored: Stored,
    ) {
        let (engine, origin, on_client) =
            (self.engine, Origin { span, ..self.function.origin }, self.may_be_client());
        let writes = &mut self.facts.writes[field.0 as usize];
        writes.on_client |= on_client;
        writes.on_server = writes.on_server.or((!on_client).then_some(origin));
        writes.from_clock = writes.from_clock.or(stored.is_from_clock.then_some(origin));
        writes.through_reference |= object.is_some();
        if Some(field) == engine.net_notify && !stored.is_zero {
            self.facts.set_net_notify.extend(self.subject(object));
        }
        if object.is_some() {
            self.body.unlinks_another |=
                field == engine.remote_role || Some(field) == engine.tear_off;
            return;
        }
        if field == engine.remote_role {
            self.facts.set_remote_role.push(self.function.class);
        }
        self.note_variable(Act::Write(field), span);
    }

    fn call(&mut self, call: &Call, whole: &TypedExpr, is_result_used: bool) {
        let (callee, span) = (&self.schema[call.function], whole.word);
        self.holder(call.object.as_ref(), span);
        for argument in &call.arguments {
            match argument {
                Argument::Omitted => {}
                Argument::Value(value) => _ = self.expr(value),
                Argument::Out(place) => self.write(place, Stored::default()),
            }
        }
        self.body.asks_for_local_player |=
            Some(callee.name) == self.engine.get_local_player_controller;
        if callee.flags.contains(Flags::NATIVE) {
            return self.native_call(call, span);
        }
        let class = call.object.as_ref().and_then(|object| self.schema.class_of_type(object.ty));
        // A function that `Super(C)` borrows from a class that is no ancestor is not followed.
        let is_borrowed = call.dispatch == Dispatch::Super
            && !self.schema.descends(self.function.class, callee.class);
        if class.is_none() && !is_borrowed {
            self.note(Act::Call(call.function, call.dispatch), span);
        }
        if callee.flags.intersects(Flags::SIMULATED | Flags::STATIC) || callee.rule.is_some() {
            return;
        }
        if is_result_used && call.dispatch != Dispatch::Super && callee.delegate.is_none() {
            self.note(Act::UseResult(class, call.function), span);
        }
        let name = self.schema[callee.origin.source].slice(callee.origin.span);
        if name
            .strip_prefix("Server")
            .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_uppercase()))
        {
            self.note(Act::CallServer(call.function), span);
        }
    }

    fn native_call(&mut self, call: &Call, span: Span) {
        let (engine, native, object) = (self.engine, Some(call.function), call.object.as_ref());
        let Some(first) = call.arguments.first().and_then(Argument::expr) else { return };
        match &uncast(first).kind {
            Kind::Const(Constant::Class(class)) if native == engine.spawn => {
                self.note(Act::Spawn(*class), span)
            }
            Kind::Const(Constant::Name(state))
                if native == engine.goto_state || native == engine.goto_state_since =>
            {
                if let Some(state) = self.schema.names.find(state) {
                    self.note(
                        Act::Enter(
                            object.and_then(|object| self.schema.class_of_type(object.ty)),
                            state,
                        ),
                        span,
                    );
                }
            }
            _ if native == engine.set_timer && !is_zero(first) => {
                self.facts.start_timer.extend(object.is_none().then_some(self.function.class));
                if self.may_be_client() && !(object.is_none() && engine.is_timer(self.function)) {
                    self.facts.start_timer_on_client.extend(self.subject(object));
                }
            }
            _ if native == engine.set_owner && object.is_none() => {
                engine
                    .owner
                    .into_iter()
                    .for_each(|owner| self.note_variable(Act::Write(owner), span));
            }
            _ => {}
        }
    }

    fn against_clock(&mut self, a: &TypedExpr, b: &TypedExpr, operator: Span) {
        for (clock, other) in [(a, b), (b, a)] {
            if is_variable(clock, self.engine.time_seconds)
                && let Some((_, field, _)) = variable_of(uncast(other))
                && self.schema[field].rule.is_some()
                && self.schema[field].ty.item().is_number()
            {
                self.note(Act::CompareClock(field), operator);
            }
        }
    }

    /// Whether the walk is in simulated code, and outside server-only places.
    fn may_be_client(&self) -> bool {
        self.function.flags.contains(Flags::SIMULATED) && self.here.contains(Machines::CLIENT)
    }

    /// The class of `object`, or of `self`. A reference to any actor at all says nothing about one class.
    fn subject(&self, object: Option<&TypedExpr>) -> Option<ClassId> {
        match object {
            Some(object) => {
                self.schema.class_of_type(object.ty).filter(|&class| class != self.engine.actor)
            }
            None => Some(self.function.class),
        }
    }

    /// Only simulated code has its variables judged.
    fn note_variable(&mut self, act: Act, span: Span) {
        if self.function.flags.contains(Flags::SIMULATED) {
            self.note(act, span);
        }
    }

    fn note(&mut self, act: Act, span: Span) {
        let class = self.function.class;
        if self.schema.is_actor(class)
            && (self.schema[class].own || matches!(act, Act::Call(..) | Act::Enter(..)))
        {
            self.body.facts.push(Fact { act, on: self.here, span });
        }
    }
}

fn is_empty(tree: &Tree) -> bool {
    let is_idle = |statement: &Statement| match &statement.action {
        Action::Label(_) | Action::Return(None) => true,
        Action::Return(Some(value)) => is_zero(value),
        _ => false,
    };
    // A function that begins with its `return` has been switched off.
    let is_cut_short = matches!(tree.statements.first(), Some(first) if matches!(first.action, Action::Return(_)) && is_idle(first));
    !tree.is_faulty && (is_cut_short || tree.statements.iter().all(is_idle))
}

/// Whether it is a literal for the zero value of its type.
fn is_zero(value: &TypedExpr) -> bool {
    match &uncast(value).kind {
        Kind::Zero | Kind::Const(Constant::Word(0) | Constant::Triple([0, 0, 0])) => {
            value.ty != Type::String
        }
        Kind::Const(Constant::Text(text)) => text.is_empty(),
        Kind::Const(Constant::Name(name)) => name.is_empty() || name.eq_ignore_ascii_case("None"),
        _ => false,
    }
}

fn uncast(mut value: &TypedExpr) -> &TypedExpr {
    while let Kind::Convert(inner) = &value.kind {
        value = inner;
    }
    value
}

/// Whether `value` is that variable of some object, or a cast of it.
fn is_variable(value: &TypedExpr, wanted: Option<FieldId>) -> bool {
    matches!(uncast(value).kind, Kind::Field(_, field) if Some(field) == wanted)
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
