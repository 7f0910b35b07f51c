//! Functions and states: signatures, and which inherited declaration each one overrides.

use indexmap::IndexMap;

use super::{BodySyntax, Declarer, Part, modifiers};
use crate::compile::references::Declaration;
use crate::compile::ut2004::engine_help;
use crate::schema::{
    ClassId, Element, Field, Flags, FuncId, Function, FunctionKind, Param, State, StateId, Type,
};
use crate::source::{Code, Name, did_you_mean};
use crate::syntax::ast::{self, Decl, Ident, StmtKind};

const PARAMS_MAX: usize = 16;

/// The most states in a class, inherited ones included. Each takes a dispatch table.
const STATES_MAX: usize = 1000;

/// The most states along one chain.
const CHAIN_MAX: usize = 400;

impl<'a> Declarer<'a, '_> {
    pub(super) fn functions(&mut self, class: ClassId) {
        if let Some(parent) = self.schema[class].parent.map(|parent| &self.schema[parent]) {
            let inherited = (parent.slots, parent.states.clone(), parent.auto_state);
            let class = &mut self.schema[class];
            (class.slots, class.states, class.auto_state) = inherited;
        }
        let mut states: IndexMap<Name, (Part, &ast::StateDecl)> = IndexMap::new();
        for (part, decl) in self.decls(class) {
            match decl {
                Decl::Function(declared) => self.add_function(part, None, declared),
                Decl::State(declared)
                    if self.schema[class].states.len() + states.len() >= STATES_MAX =>
                {
                    self.error(
                        part,
                        Code::TooLarge,
                        declared.name.span,
                        format!("a class has at most {STATES_MAX} states"),
                    );
                    return;
                }
                Decl::State(declared) => match states.get(&declared.name.name) {
                    Some(&(_, first)) => {
                        self.duplicate(part, declared.name, Some(part.origin(first.name.span)))
                    }
                    None => _ = states.insert(declared.name.name, (part, &**declared)),
                },
                _ => {}
            }
        }
        // A state may extend one that is declared further down.
        while let Some((_, first)) = states.shift_remove_index(0) {
            let mut chain = vec![first];
            while let Some(parent) =
                chain.last().and_then(|(_, last)| states.shift_remove(&last.parent?.name))
            {
                chain.push(parent);
            }
            chain.into_iter().rev().for_each(|(part, declared)| self.add_state(part, declared));
        }
    }

    pub(super) fn push_function(&mut self, function: Function, body: BodySyntax<'a>) -> FuncId {
        self.schema.functions.push(function);
        self.bodies.push(body);
        FuncId(self.schema.functions.len() as u32 - 1)
    }

    /// A function with no parameters that scripts cannot name.
    pub(super) fn hidden_function(
        part: Part,
        name: Ident,
        kind: FunctionKind,
        returns: Type,
    ) -> Function {
        let bare = Function::bare(name.name, part.origin(name.span), part.class, kind);
        Function {
            flags: part.flags,
            returns,
            signature_size: u32::from(returns != Type::Void),
            ..bare
        }
    }

    fn signature(&mut self, part: Part, declared: &ast::FunctionDecl) -> Function {
        let kind = match declared.kind {
            ast::FunctionKeyword::Function | ast::FunctionKeyword::Delegate => {
                FunctionKind::Function
            }
            ast::FunctionKeyword::Operator(level) => FunctionKind::Operator(level),
            ast::FunctionKeyword::Preoperator => FunctionKind::Preoperator,
            ast::FunctionKeyword::Postoperator => FunctionKind::Postoperator,
        };
        let mut scope = self.scope(part);
        let schema = scope.schema;
        let mut flags =
            scope.flags(&declared.modifiers, modifiers::FUNCTION, "a function") | part.flags;
        let is_inert =
            |statement: &ast::Stmt| matches!(statement.kind, StmtKind::Empty | StmtKind::Local(_));
        flags.set(
            Flags::EMPTY,
            !flags.contains(Flags::NATIVE) && declared.body.iter().all(is_inert),
        );
        let mut returns =
            declared.returns.as_ref().map_or(Type::Void, |written| scope.resolve(written));
        if flags.contains(Flags::ITERATOR) {
            // An iterator gives all of its items at once, and `foreach` walks through them.
            returns = Type::Array(Element::Object(schema.core.object));
        }
        let mut size = schema.width(returns);
        let mut params: Vec<Param> = Vec::new();
        for (var, declarator) in declared.params.iter().map(|var| (var, &var.names[0])) {
            let name = declarator.name;
            if params.len() == PARAMS_MAX {
                scope
                    .error(
                        Code::TooLarge,
                        name.span,
                        format!("a function has at most {PARAMS_MAX} parameters"),
                    )
                    .help("Pass a struct.");
                break;
            } else if params.iter().any(|param| param.name == name.name) {
                scope.error(
                    Code::Duplicate,
                    name.span,
                    format!("there are two parameters called `{}`", scope.spelling(name.span)),
                );
            }
            let flags = scope.flags(&var.modifiers, modifiers::PARAMETER, "a parameter");
            let item = scope.resolve(&var.ty);
            let ty = scope.sized(item, name, declarator.size.as_ref(), &|scope, array| {
                scope.field_len(array)
            });
            params.push(Param { name: name.name, span: name.span, ty, flags, offset: size });
            size = size.saturating_add(schema.width(ty));
        }
        Function {
            flags,
            params,
            signature_size: size,
            ..Self::hidden_function(part, declared.name, kind, returns)
        }
    }

    /// What is wrong with a declaration taken by itself, and the fix.
    fn fault(
        &self,
        function: &Function,
        declared: &ast::FunctionDecl,
    ) -> Option<(&'static str, &'static str)> {
        let has = |flags: Flags| function.flags.intersects(flags);
        let operands = match function.kind {
            FunctionKind::Operator(_) => 2,
            FunctionKind::Preoperator | FunctionKind::Postoperator => 1,
            _ => function.params.len(),
        };
        let is_delegate = declared.kind == ast::FunctionKeyword::Delegate;
        Some(if operands != function.params.len() {
            (
                "this operator has the wrong number of parameters",
                "An `operator` takes two; a `preoperator` or `postoperator` takes one.",
            )
        } else if function.state.is_some()
            && (function.kind != FunctionKind::Function || is_delegate)
        {
            ("a state cannot declare an operator or a delegate", "Move it out of the state.")
        } else if has(Flags::LATENT | Flags::ITERATOR) && !has(Flags::NATIVE) {
            (
                "only a native function can be `latent` or an `iterator`",
                "Remove the modifier. A sequence that waits goes in state code.",
            )
        } else if has(Flags::PREDICTED) {
            return self.prediction_fault(function, is_delegate);
        } else {
            return None;
        })
    }

    fn prediction_fault(
        &self,
        function: &Function,
        is_delegate: bool,
    ) -> Option<(&'static str, &'static str)> {
        let is_plain = function.kind == FunctionKind::Function && !is_delegate;
        Some(if !self.schema.is_actor(function.class) {
            (
                "only an actor can have a `predicted` function",
                "Move it to an actor that the player owns.",
            )
        } else if function.flags.intersects(Flags::STATIC | Flags::NATIVE) || !is_plain {
            (
                "a `predicted` function cannot be static, native, a delegate or an operator",
                "Declare it as `predicted function bool Name(...)`, with a body.",
            )
        } else if !matches!(function.returns, Type::Bool | Type::Error) {
            (
                "a `predicted` function must return `bool`",
                "The server's result is the verdict: `True` keeps the client's changes, `False` undoes them.",
            )
        } else if function.params.iter().any(|param| param.flags.contains(Flags::OUT)) {
            (
                "a `predicted` function cannot have `out` parameters",
                "Only the verdict comes back from the server. Put other results in replicated variables.",
            )
        } else {
            return None;
        })
    }

    fn add_function(
        &mut self,
        part: Part,
        state: Option<StateId>,
        declared: &'a ast::FunctionDecl,
    ) {
        let name = declared.name;
        if part.flags.contains(Flags::ADDITION)
            && self.schema.find_function(part.class, name.name).is_some()
        {
            return;
        }
        let mut function = Function { state, ..self.signature(part, declared) };
        if let Some((message, help)) = self.fault(&function, declared) {
            self.error(part, Code::BadDeclaration, name.span, message.to_owned()).help(help);
            if function.kind != FunctionKind::Function {
                self.unresolved.names.insert(name.name);
                return;
            }
        }
        let is_operator = function.kind != FunctionKind::Function;
        function.flags.set(Flags::FINAL, is_operator || function.flags.contains(Flags::FINAL));
        let body = if function.flags.contains(Flags::NATIVE) {
            BodySyntax::Empty
        } else {
            BodySyntax::Statements(&declared.body)
        };
        let id = self.push_function(function, body);
        if is_operator {
            return self.add_operator(part, name, id);
        }
        let siblings = match state {
            Some(state) => self.schema[state].functions.get(&name.name),
            None => self.schema[part.class].functions.get(&name.name),
        };
        match siblings.copied() {
            // A state may both ignore and declare a function: the declaration counts.
            Some(first)
                if state.is_none()
                    || !matches!(self.bodies[first.0 as usize], BodySyntax::Empty) =>
            {
                return self.duplicate(part, name, Some(self.schema[first].origin));
            }
            _ => self.bind(part, name, id),
        }
        if declared.kind == ast::FunctionKeyword::Delegate && self.schema[id].delegate.is_none() {
            let (origin, ty, flags) = (part.origin(name.span), Type::Delegate(id), Flags::empty());
            let slot = Field {
                name: name.name,
                origin,
                class: part.class,
                ty,
                offset: 0,
                flags,
                hook: None,
                rule: None,
            };
            self.schema[id].delegate = Some(self.add_field(part, slot));
        }
        match state {
            Some(state) => self.schema[state].functions.insert(name.name, id),
            None => self.schema[part.class].functions.insert(name.name, id),
        };
    }

    fn add_operator(&mut self, part: Part, name: Ident, id: FuncId) {
        let schema = &self.schema;
        let param_types = |id: FuncId| schema[id].params.iter().map(|param| param.ty);
        let same_kind = |first: FuncId| {
            std::mem::discriminant(&schema[first].kind) == std::mem::discriminant(&schema[id].kind)
        };
        let mut siblings = schema[part.class].operators.get(&name.name).into_iter().flatten();
        match siblings.find(|&&first| same_kind(first) && param_types(first).eq(param_types(id))) {
            Some(&first) => self.duplicate(part, name, Some(schema[first].origin)),
            None => self.schema[part.class].operators.entry(name.name).or_default().push(id),
        }
    }

    /// Gives a function the dispatch slot of what it overrides, or one of its own.
    fn bind(&mut self, part: Part, name: Ident, id: FuncId) {
        let schema = &self.schema;
        let inherited = match schema[id].state {
            Some(state) => schema
                .find_state_function(schema[state].parent, name.name)
                .or_else(|| schema.find_function(part.class, name.name)),
            None => {
                schema[part.class].parent.and_then(|parent| schema.find_function(parent, name.name))
            }
        };
        // Private functions and our additions give way to a declaration that cannot override them.
        let gives_way = |base: FuncId| {
            schema[base].flags.intersects(Flags::ADDITION | Flags::PRIVATE)
                && schema[base].class != part.class
        };
        let conflict = inherited.and_then(|base| self.conflict(id, base));
        let overridden = match (inherited, conflict) {
            (Some(base), Some(_)) if gives_way(base) => None,
            (Some(base), Some(reason)) => return self.bad_override(part, name, base, reason),
            _ => inherited.or_else(|| self.stand_in_for(id)),
        };
        if let Some(base) = overridden {
            let Function { slot, delegate, .. } = self.schema[base];
            let function = &mut self.schema[id];
            (function.slot, function.delegate, function.overrides) = (slot, delegate, Some(base));
        } else if !self.schema[id].flags.contains(Flags::FINAL) {
            self.new_slot(part, name, id);
        }
    }

    /// Why `id` cannot override `base`.
    fn conflict(&self, id: FuncId, base: FuncId) -> Option<&'static str> {
        let (schema, function, inherited) = (&self.schema, &self.schema[id], &self.schema[base]);
        let differs = |flags: Flags| function.flags & flags != inherited.flags & flags;
        Some(if inherited.flags.contains(Flags::FINAL) {
            "which is `final`"
        } else if function.returns != inherited.returns {
            "but returns another type"
        } else if !schema.same_signature(id, base) {
            "but takes other parameters"
        } else if differs(Flags::STATIC) {
            "but differs in `static`"
        } else if differs(Flags::LATENT | Flags::ITERATOR) {
            "but differs in `latent` or `iterator`"
        } else if differs(Flags::PREDICTED) {
            "but differs in `predicted`"
        } else {
            return None;
        })
    }

    fn bad_override(&mut self, part: Part, name: Ident, base: FuncId, reason: &str) {
        let schema = &self.schema;
        let id = FuncId(schema.functions.len() as u32 - 1);
        let types =
            |id: FuncId| schema[id].params.iter().map(|param| param.ty).chain([schema[id].returns]);
        if types(id).chain(types(base)).any(|ty| ty == Type::Error) {
            return;
        }
        let message = format!(
            "`{}` overrides `{}`, {reason}",
            self.spelling(part, name),
            schema.function_path(base)
        );
        let help = match schema[base].flags.contains(Flags::FINAL) {
            true => "Choose another name.".to_owned(),
            false => {
                format!("Declare it as `{}`, or choose another name.", schema.declaration(base))
            }
        };
        self.error(part, Code::BadOverride, name.span, message).help(help);
    }

    /// The stand-in of a function of this name and signature that only other states declare.
    fn stand_in_for(&self, id: FuncId) -> Option<FuncId> {
        let (schema, function) = (&self.schema, &self.schema[id]);
        let known = schema
            .ancestry(function.class)
            .filter_map(|class| self.stand_ins[class.0 as usize].get(&function.name));
        known.flatten().copied().find(|&stand_in| self.conflict(id, stand_in).is_none())
    }

    fn new_slot(&mut self, part: Part, name: Ident, id: FuncId) {
        let Ok(slot) = u16::try_from(self.schema[part.class].slots) else {
            if self.unresolved.classes.insert(part.class) {
                self.error(
                    part,
                    Code::TooLarge,
                    name.span,
                    "a class has at most 65,536 functions".to_owned(),
                );
            }
            return;
        };
        self.schema[part.class].slots += 1;
        self.schema[id].slot = Some(slot);
        if self.schema[id].state.is_some() {
            let stand_in = self.empty_twin(id, None);
            self.stand_ins[part.class.0 as usize].entry(name.name).or_default().push(stand_in);
        }
    }

    /// A function like `id` that does nothing, for `state` or for none.
    fn empty_twin(&mut self, id: FuncId, state: Option<StateId>) -> FuncId {
        let model = &self.schema[id];
        let flags = model.flags & Flags::STATIC | Flags::EMPTY | Flags::SIMULATED;
        self.push_function(
            Function {
                state,
                flags,
                overrides: state.and(Some(id)),
                delegate: None,
                ..model.clone()
            },
            BodySyntax::Empty,
        )
    }

    fn add_state(&mut self, part: Part, declared: &'a ast::StateDecl) {
        let (class, name) = (part.class, declared.name);
        let flags = self.scope(part).flags(&declared.modifiers, modifiers::STATE, "a state");
        let parent = self.parent_state(part, declared);
        if let Some(word) = declared.parent
            && let Some(extended) = self.schema.find_state(class, word.name)
        {
            self.refer(part, word, Declaration::State(extended));
        }
        let id = StateId(self.schema.states.len() as u32);
        self.schema.states.push(State {
            name: name.name,
            origin: part.origin(name.span),
            class,
            parent,
            flags,
            functions: IndexMap::new(),
            code: None,
        });
        self.schema[class].states.insert(name.name, (id, 0));
        if parent
            .map_or(declared.parent.is_some(), |parent| self.unresolved.states.contains(&parent))
        {
            self.unresolved.states.insert(id);
        }
        if flags.contains(Flags::AUTO) {
            self.schema[class].auto_state = Some(name.name);
        }
        for &ignored in &declared.ignores {
            self.ignore(part, id, ignored);
        }
        for function in &declared.functions {
            self.add_function(part, Some(id), function);
        }
        if !declared.code.is_empty() {
            let code = Self::hidden_function(part, name, FunctionKind::StateCode, Type::Void);
            let code = Function { state: Some(id), flags: flags & Flags::SIMULATED, ..code };
            self.schema[id].code =
                Some(self.push_function(code, BodySyntax::Statements(&declared.code)));
        }
    }

    fn parent_state(&mut self, part: Part, declared: &ast::StateDecl) -> Option<StateId> {
        let schema = &self.schema;
        let inherited = schema.find_state(part.class, declared.name.name);
        let Some(written) = declared.parent else { return inherited };
        let (spelling, found) =
            (self.spelling(part, written), schema.find_state(part.class, written.name));
        let is_declared_here = self
            .decls(part.class)
            .any(|(_, decl)| matches!(decl, Decl::State(state) if state.name.name == written.name));
        if let Some(inherited) = inherited {
            // Saying again what the inherited declaration extends changes nothing.
            if !schema.chain(Some(inherited)).any(|state| schema[state].name == written.name) {
                let message = format!(
                    "the inherited state `{}` cannot be given a new parent",
                    self.spelling(part, declared.name)
                );
                self.error(part, Code::BadOverride, written.span, message)
                    .help("Remove `extends`, or give the state another name.");
            }
            return Some(inherited);
        } else if found.is_none() && is_declared_here {
            self.error(
                part,
                Code::InheritanceCycle,
                written.span,
                format!("the state `{spelling}` extends itself"),
            );
        } else if found.is_none() {
            let help = did_you_mean(
                &spelling,
                schema[part.class].states.keys().map(|&state| schema.text(state)),
            );
            self.scope(part).unknown(
                Code::UnknownState,
                written,
                format!("there is no state `{spelling}`"),
                help,
            );
        } else if schema.chain(found).nth(CHAIN_MAX).is_some() {
            self.error(
                part,
                Code::TooLarge,
                written.span,
                format!("a state has at most {CHAIN_MAX} ancestors"),
            );
            return None;
        }
        found
    }

    fn ignore(&mut self, part: Part, state: StateId, word: Ident) {
        let schema = &self.schema;
        let found = schema
            .find_state_function(schema[state].parent, word.name)
            .or_else(|| schema.find_function(part.class, word.name));
        let spelling = self.spelling(part, word);
        match found {
            Some(function) if schema[function].flags.contains(Flags::FINAL) => {
                let message = format!("`{spelling}` is `final`, so a state cannot ignore it");
                self.error(part, Code::BadOverride, word.span, message)
                    .help("Take it out of the `ignores` line.");
            }
            Some(function) => {
                self.refer(part, word, Declaration::Function(function));
                let twin = self.empty_twin(function, Some(state));
                (self.schema[twin].class, self.schema[twin].origin) =
                    (part.class, part.origin(word.span));
                self.schema[state].functions.insert(word.name, twin);
            }
            None if self.unresolved.states.contains(&state) => {}
            // Any class may ignore a probe, even one that it does not have.
            None if crate::schema::CallFlags::probe(&spelling) != 0 => {}
            None => {
                let known =
                    schema.ancestry(part.class).flat_map(|class| schema[class].functions.keys());
                let similar =
                    || did_you_mean(&spelling, known.map(|&name: &Name| schema.text(name)));
                let help = engine_help(schema, Some(part.class), &spelling).or_else(similar);
                self.scope(part).unknown(
                    Code::UnknownFunction,
                    word,
                    format!("there is no function `{spelling}` to ignore"),
                    help,
                );
            }
        }
    }
}
