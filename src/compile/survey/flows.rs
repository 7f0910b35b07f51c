//! Works out what each value that is stored in a variable, or passed in a call, is made from.
//!
//! A value is followed back through locals, operators and the results of the user's functions. The
//! trail ends at variables of objects and at parameters, since what those hold is known only at run
//! time. `explore` picks it up from there.
//!
//! The order of statements is ignored: a local is made from all that is ever assigned to it.

use smallvec::SmallVec;

use crate::compile::tree::{Action, Argument, Call, Kind, LocalRole, Statement, Tree, TypedExpr};
use crate::schema::{CodeSite, FieldId, Flags, FuncId, Schema, Type};
use crate::source::Map;

/// How often all bodies are walked. Each round carries a source one call, or one loop, further.
const ROUNDS: usize = 4;

/// A value that is made from more variables than this is taken to have no one cause.
const FIELDS_MAX: usize = 24;

/// The functions of `Object` that draw from the machine's own random numbers.
const RANDOM_FUNCTIONS: [&str; 5] = ["Rand", "FRand", "VRand", "RotRand", "RandRange"];

/// The engine's variables and functions whose values are meant to be different on each machine.
#[rustfmt::skip]
const LOCAL_MEMBERS: [&str; 25] = [
    "TimeSeconds", "LastRenderTime", "TimerCounter", "LifeSpan", "Year", "Month", "Day", "Hour",
    "Minute", "Second", "Millisecond", "NetMode", "Role", "RemoteRole", "bNetOwner", "DetailMode",
    "bDropDetail", "Player", "PlayerOwner", "PawnOwner", "PawnOwnerPRI", "ViewportOwner",
    "GetLocalPlayerController", "IsLocallyControlled", "ConsoleCommand",
];

/// Those of them that only say which machine this is. A test of one decides where code runs, and
/// is no part of what it works out there.
const MACHINE_MEMBERS: [&str; 3] = ["NetMode", "Role", "RemoteRole"];

/// What goes into a value.
#[derive(Clone, Default)]
pub struct ValueSources {
    /// A call that draws a random number.
    pub random: Option<CodeSite>,
    /// Something that is meant to be different on each machine, such as its clock or its player.
    pub is_local: bool,
    /// A bit for each parameter of the function, the first being the lowest.
    pub parameters: u16,
    pub fields: SmallVec<[FieldId; 4]>,
}

/// One assignment or call.
#[derive(Clone, Default)]
pub struct Flow {
    /// What is stored. For a call, it is the strings that are passed, which is what a canvas shows.
    pub value: ValueSources,
    /// What decides whether the statement runs: the tests of the `if`s and loops around it.
    pub control: ValueSources,
    /// For a call, what it passes for each parameter.
    pub arguments: Vec<ValueSources>,
}

impl ValueSources {
    pub fn add(&mut self, other: &ValueSources) {
        self.random = self.random.or(other.random);
        self.is_local |= other.is_local;
        self.parameters |= other.parameters;
        for &field in &other.fields {
            self.add_field(field);
        }
    }

    /// Replaces the parameters with what a call passes for them.
    pub fn bind(&mut self, arguments: &[ValueSources]) {
        let parameters = std::mem::take(&mut self.parameters);
        for (index, argument) in arguments.iter().enumerate().take(u16::BITS as usize) {
            if parameters & 1 << index != 0 {
                self.add(argument);
            }
        }
    }

    fn add_field(&mut self, field: FieldId) {
        if self.fields.contains(&field) {
            return;
        }
        if self.fields.len() < FIELDS_MAX {
            self.fields.push(field);
        } else {
            self.is_local = true;
        }
    }
}

impl Flow {
    pub fn fields(&self) -> impl Iterator<Item = FieldId> {
        let all = [&self.value, &self.control].into_iter().chain(&self.arguments);
        all.flat_map(|sources| &sources.fields).copied()
    }
}

/// The flows of all the user's `bodies`.
pub fn trace(schema: &Schema, bodies: &[(FuncId, &Tree)]) -> Map<CodeSite, Flow> {
    let mut flows = Map::default();
    let mut results = Map::default();
    let mut locals: Vec<Vec<ValueSources>> =
        bodies.iter().map(|&(id, tree)| first_values(schema, id, tree)).collect();
    for _ in 0..ROUNDS {
        for (&(function, tree), locals) in bodies.iter().zip(&mut locals) {
            let mut tracer = FlowTracer {
                schema,
                function,
                locals,
                control: ValueSources::default(),
                is_in_test: false,
                results: &mut results,
                flows: &mut flows,
            };
            tracer.statements(&tree.statements);
            for (param, value) in schema[function].params.iter().zip(locals.iter()) {
                if param.flags.contains(Flags::OUT) {
                    results.entry(function).or_default().add(value);
                }
            }
        }
    }
    flows
}

/// What each local is made from before the body runs.
fn first_values(schema: &Schema, function: FuncId, tree: &Tree) -> Vec<ValueSources> {
    // `Tick`, `PlayerTick` and their like are passed the length of this machine's tick.
    let is_tick = schema.text(schema[function].name).to_ascii_lowercase().ends_with("tick");
    let mut values = Vec::new();
    for (index, local) in (0..).zip(&tree.locals) {
        let is_parameter = matches!(local.role, LocalRole::Parameter { .. });
        let parameters = u16::from(is_parameter).checked_shl(index).unwrap_or(0);
        let is_local = is_parameter && is_tick && local.ty == Type::Float;
        values.push(ValueSources { parameters, is_local, ..ValueSources::default() });
    }
    values
}

/// One walk of one body.
struct FlowTracer<'a> {
    schema: &'a Schema,
    function: FuncId,
    locals: &'a mut [ValueSources],
    /// What the tests around the present statement are made from.
    control: ValueSources,
    is_in_test: bool,
    /// What each function's result and `out` arguments are made from, as far as is known yet.
    results: &'a mut Map<FuncId, ValueSources>,
    flows: &'a mut Map<CodeSite, Flow>,
}

impl FlowTracer<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.action {
            Action::Eval(value) | Action::Latent(value) => _ = self.sources(value),
            Action::Assign(target, value) => {
                let sources = self.sources(value);
                self.store(target, &sources);
            }
            Action::If(arms, otherwise) => {
                let outer = self.control.clone();
                for (test, then) in arms {
                    self.add_test(test);
                    self.statements(then);
                }
                self.statements(otherwise);
                self.control = outer;
            }
            Action::Loop { test, step, body, .. } => {
                let outer = self.control.clone();
                if let Some(test) = test {
                    self.add_test(test);
                }
                self.statements(body);
                self.statements(step);
                self.control = outer;
            }
            Action::Foreach { items, body, .. } => {
                self.sources(items);
                self.statements(body);
            }
            Action::Switch { cases, body, .. } => {
                let outer = self.control.clone();
                for (test, _) in cases {
                    self.add_test(test);
                }
                self.statements(body);
                self.control = outer;
            }
            Action::Return(Some(value)) => {
                let mut sources = self.sources(value);
                sources.add(&self.control);
                self.results.entry(self.function).or_default().add(&sources);
            }
            _ => {}
        }
    }

    fn add_test(&mut self, test: &TypedExpr) {
        self.is_in_test = true;
        let sources = self.sources(test);
        self.is_in_test = false;
        self.control.add(&sources);
    }

    fn sources(&mut self, expr: &TypedExpr) -> ValueSources {
        let mut sources = ValueSources::default();
        if let Kind::Call(call) = &expr.kind {
            return self.call(call, expr);
        }
        expr.for_each_child(&mut |child| sources.add(&self.sources(child)));
        match &expr.kind {
            Kind::Local(id) => sources.add(&self.locals[id.0 as usize]),
            Kind::Field(_, field) => self.add_variable(*field, &mut sources),
            Kind::Update { place, .. } => self.store(place, &sources),
            Kind::Splice { operands, .. } => self.store(&operands[0], &sources),
            _ => {}
        }
        sources
    }

    fn add_variable(&self, field: FieldId, sources: &mut ValueSources) {
        let declared = &self.schema[field];
        let name = self.schema.text(declared.name);
        if self.schema[declared.class].own || !is_local_member(name) {
            sources.add_field(field);
        } else if !(self.is_in_test && is_among(name, MACHINE_MEMBERS)) {
            sources.is_local = true;
        }
    }

    /// Notes what a call passes, and gives what its result is made from.
    fn call(&mut self, call: &Call, whole: &TypedExpr) -> ValueSources {
        let site = CodeSite { function: self.function, span: whole.word };
        let mut flow = Flow { control: self.control.clone(), ..Flow::default() };
        for argument in &call.arguments {
            let sources = argument.expr().map(|value| self.sources(value)).unwrap_or_default();
            if argument.expr().is_some_and(|value| value.ty == Type::String) {
                flow.value.add(&sources);
            }
            flow.arguments.push(sources);
        }

        // Of a function that is not the user's, all arguments are taken to go into the result.
        let mut result = ValueSources { parameters: u16::MAX, ..ValueSources::default() };
        let name = self.schema.text(self.schema[call.function].name);
        if self.schema.is_own(call.function) {
            result = self.results.get(&call.function).cloned().unwrap_or_default();
        } else {
            result.is_local = is_local_member(name);
            result.random = is_among(name, RANDOM_FUNCTIONS).then_some(site);
        }
        result.bind(&flow.arguments);
        if let Some(object) = &call.object {
            result.add(&self.sources(object));
        }
        self.flows.insert(site, flow);
        for argument in &call.arguments {
            if let Argument::Out(place) = argument {
                self.store(place, &result);
            }
        }
        result
    }

    /// Notes that a value is stored in `place`. Writing a part of a variable writes the variable.
    fn store(&mut self, place: &TypedExpr, sources: &ValueSources) {
        match &place.kind {
            Kind::Index(whole, _) | Kind::Member(whole, _) | Kind::Length(whole) => {
                self.store(whole, sources)
            }
            Kind::Local(id) => {
                let local = &mut self.locals[id.0 as usize];
                local.add(sources);
                local.add(&self.control);
            }
            Kind::Field(..) => {
                let (value, control) = (sources.clone(), self.control.clone());
                let site = CodeSite { function: self.function, span: place.word };
                self.flows.insert(site, Flow { value, control, arguments: Vec::new() });
            }
            _ => {}
        }
    }
}

/// Whether the engine's variable or function of that name is meant to differ between machines.
pub fn is_local_member(name: &str) -> bool {
    is_among(name, LOCAL_MEMBERS)
}

fn is_among(name: &str, names: impl IntoIterator<Item = &'static str>) -> bool {
    names.into_iter().any(|known| known.eq_ignore_ascii_case(name))
}
