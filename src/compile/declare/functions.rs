//! Declares functions, operators and delegates: resolves each signature and checks its modifiers.
//!
//! `overrides` then gives a function its dispatch slot. Operators have none, since they are final
//! and are chosen by the types of their operands. A delegate is a function with a hidden variable
//! that holds its binding.
//!
//! Invariant: functions are added only by `push_function`, so each has its body at the same index.

use super::states::WaitingStates;
use super::variables::unplaced_field;
use super::{BodySyntax, ClassFile, Declarer, modifiers};
use crate::schema::{
    ClassId, Element, Flags, FuncId, Function, FunctionKind, Param, StateId, Type,
};
use crate::source::Code;
use crate::syntax::ast::{self, Decl, Ident, StmtKind};

/// The most parameters of a function. The op of a call has 16 bits to say which are given.
const PARAMS_MAX: usize = 16;

/// The most states in a class, inherited ones included. Each takes a dispatch table.
const STATES_MAX: usize = 1000;

/// What is wrong with a function's declaration, and how to fix it.
struct BadSignature {
    message: &'static str,
    help: &'static str,
}

impl<'a> Declarer<'a, '_> {
    /// States are added after all of the class's functions, since they may override any of those.
    pub(super) fn declare_functions_and_states(&mut self, class: ClassId) {
        if let Some(parent) = self.schema[class].parent {
            self.schema[class].slots = self.schema[parent].slots;
            self.schema[class].states = self.schema[parent].states.clone();
            self.schema[class].auto_state = self.schema[parent].auto_state;
        }
        let mut states = WaitingStates::new();
        for (file, decl) in self.decls(class) {
            match decl {
                Decl::Function(declared) => self.add_function(file, None, declared),
                Decl::State(declared) => {
                    let name = declared.name;
                    if self.schema[class].states.len() + states.len() >= STATES_MAX {
                        let message = format!("a class has at most {STATES_MAX} states");
                        self.error(file, Code::TooLarge, name.span, message);
                        return;
                    }
                    if let Some(&(_, first)) = states.get(&name.name) {
                        self.report_duplicate(file, name, Some(file.origin(first.name.span)));
                    } else {
                        states.insert(name.name, (file, &**declared));
                    }
                }
                _ => {}
            }
        }
        self.add_states(states);
    }

    pub(super) fn push_function(&mut self, function: Function, body: BodySyntax<'a>) -> FuncId {
        self.schema.functions.push(function);
        self.bodies.push(body);
        FuncId(self.schema.functions.len() as u32 - 1)
    }

    /// A function with no parameters that scripts cannot name.
    pub(super) fn hidden_function(
        file: ClassFile,
        name: Ident,
        kind: FunctionKind,
        returns: Type,
    ) -> Function {
        let bare = Function::bare(name.name, file.origin(name.span), file.class, kind);
        Function {
            flags: file.flags,
            returns,
            signature_size: u32::from(returns != Type::Void),
            ..bare
        }
    }

    /// Resolves the types of a declaration, and places its result and its parameters in the frame.
    fn signature(&mut self, file: ClassFile, declared: &ast::FunctionDecl) -> Function {
        let kind = match declared.kind {
            ast::FunctionKeyword::Function | ast::FunctionKeyword::Delegate => {
                FunctionKind::Function
            }
            ast::FunctionKeyword::Operator(level) => FunctionKind::Operator(level),
            ast::FunctionKeyword::Preoperator => FunctionKind::Preoperator,
            ast::FunctionKeyword::Postoperator => FunctionKind::Postoperator,
        };
        let mut scope = self.scope(file);
        let schema = scope.schema;
        let mut flags =
            scope.flags(&declared.modifiers, modifiers::FUNCTION, "a function") | file.flags;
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
        for var in &declared.params {
            let declarator = &var.names[0];
            let name = declarator.name;
            if params.len() == PARAMS_MAX {
                let message = format!("a function has at most {PARAMS_MAX} parameters");
                scope.error(Code::TooLarge, name.span, message).help("Pass a struct.");
                break;
            }
            if params.iter().any(|param| param.name == name.name) {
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
        // The games declare this native without `out`, and it fills its array all the same.
        if flags.contains(Flags::NATIVE)
            && let [_, entries] = &mut params[..]
            && scope.spelling(declared.name.span) == "GetAllInt"
        {
            entries.flags |= Flags::OUT;
        }
        Function {
            flags,
            params,
            signature_size: size,
            ..Self::hidden_function(file, declared.name, kind, returns)
        }
    }

    /// Whether `function` is one with which a game opens or closes a menu. Menus cannot be shown,
    /// so the engine takes these over as natives.
    fn is_menu_function(&self, function: &Function) -> bool {
        let class = &self.schema[function.class];
        let is_one_of = |name, words: &[&str]| {
            words.iter().any(|word| word.eq_ignore_ascii_case(self.schema.text(name)))
        };
        !class.own
            && is_one_of(class.name, &["BaseGUIController", "GUIController"])
            && is_one_of(function.name, &["OpenMenu", "ReplaceMenu", "CloseMenu", "CloseAll"])
    }

    /// Checks a declaration by itself, without regard to what it overrides.
    fn check_signature(
        &self,
        function: &Function,
        declared: &ast::FunctionDecl,
    ) -> Result<(), BadSignature> {
        let has = |flags: Flags| function.flags.intersects(flags);
        let operands = match function.kind {
            FunctionKind::Operator(_) => 2,
            FunctionKind::Preoperator | FunctionKind::Postoperator => 1,
            _ => function.params.len(),
        };
        let is_delegate = declared.kind == ast::FunctionKeyword::Delegate;
        if operands != function.params.len() {
            Err(BadSignature {
                message: "this operator has the wrong number of parameters",
                help: "An `operator` takes two; a `preoperator` or `postoperator` takes one.",
            })
        } else if function.state.is_some()
            && (function.kind != FunctionKind::Function || is_delegate)
        {
            Err(BadSignature {
                message: "a state cannot declare an operator or a delegate",
                help: "Move it out of the state.",
            })
        } else if has(Flags::LATENT | Flags::ITERATOR) && !has(Flags::NATIVE) {
            Err(BadSignature {
                message: "only a native function can be `latent` or an `iterator`",
                help: "Remove the modifier. A sequence that waits goes in state code.",
            })
        } else if has(Flags::PREDICTED) {
            self.check_predicted(function, is_delegate)
        } else {
            Ok(())
        }
    }

    fn check_predicted(&self, function: &Function, is_delegate: bool) -> Result<(), BadSignature> {
        let is_plain = function.kind == FunctionKind::Function && !is_delegate;
        if !self.schema.is_actor(function.class) {
            Err(BadSignature {
                message: "only an actor can have a `predicted` function",
                help: "Move it to an actor that the player owns.",
            })
        } else if function.flags.intersects(Flags::STATIC | Flags::NATIVE) || !is_plain {
            Err(BadSignature {
                message: "a `predicted` function cannot be static, native, \
                          a delegate or an operator",
                help: "Declare it as `predicted function bool Name(...)`, with a body.",
            })
        } else if !matches!(function.returns, Type::Bool | Type::Error) {
            Err(BadSignature {
                message: "a `predicted` function must return `bool`",
                help: "The server's result is the verdict: `True` keeps the client's changes, \
                       `False` undoes them.",
            })
        } else if function.params.iter().any(|param| param.flags.contains(Flags::OUT)) {
            Err(BadSignature {
                message: "a `predicted` function cannot have `out` parameters",
                help: "Only the verdict comes back from the server. \
                       Put other results in replicated variables.",
            })
        } else {
            Ok(())
        }
    }

    pub(super) fn add_function(
        &mut self,
        file: ClassFile,
        state: Option<StateId>,
        declared: &'a ast::FunctionDecl,
    ) {
        let name = declared.name;
        if file.is_addition() && self.schema.find_function(file.class, name.name).is_some() {
            return;
        }
        let mut function = Function { state, ..self.signature(file, declared) };
        let is_operator = function.kind != FunctionKind::Function;
        if let Err(BadSignature { message, help }) = self.check_signature(&function, declared) {
            self.error(file, Code::BadDeclaration, name.span, message).help(help);
            // A faulty function can still be called, but a faulty operator is left out.
            if is_operator {
                self.unresolved.names.insert(name.name);
                return;
            }
        }
        if is_operator {
            function.flags |= Flags::FINAL;
        }
        if self.is_menu_function(&function) {
            function.flags = (function.flags | Flags::NATIVE) - Flags::EMPTY;
        }
        let body = if function.flags.contains(Flags::NATIVE) {
            BodySyntax::Empty
        } else if let Some(ast::Stmt { kind: StmtKind::Deferred(body), .. }) = declared.body.last()
        {
            BodySyntax::Deferred(*body)
        } else {
            BodySyntax::Statements(&declared.body)
        };
        let id = self.push_function(function, body);
        if is_operator {
            return self.add_operator(file, name, id);
        }
        let siblings = match state {
            Some(state) => self.schema[state].functions.get(&name.name),
            None => self.schema[file.class].functions.get(&name.name),
        };
        if let Some(&first) = siblings {
            // A state may both ignore and declare a function: the declaration counts.
            let is_ignored =
                state.is_some() && matches!(self.bodies[first.0 as usize], BodySyntax::Empty);
            if !is_ignored {
                return self.report_duplicate(file, name, Some(self.schema[first].origin));
            }
        }
        self.assign_slot(file, name, id);
        // A delegate that overrides another shares the variable that holds the binding.
        if declared.kind == ast::FunctionKeyword::Delegate && self.schema[id].delegate.is_none() {
            let binding = unplaced_field(file, name, Type::Delegate(id), Flags::empty());
            let offset = self.schema[file.class].size;
            self.schema[id].delegate = Some(self.add_field(file, binding, offset));
        }
        match state {
            Some(state) => self.schema[state].functions.insert(name.name, id),
            None => self.schema[file.class].functions.insert(name.name, id),
        };
    }

    /// Operators may share a name if they differ in their kind or in the types of their operands.
    fn add_operator(&mut self, file: ClassFile, name: Ident, id: FuncId) {
        let schema = &self.schema;
        let param_types = |id: FuncId| schema[id].params.iter().map(|param| param.ty);
        let same_kind = |first: FuncId| {
            std::mem::discriminant(&schema[first].kind) == std::mem::discriminant(&schema[id].kind)
        };
        let mut siblings = schema[file.class].operators.get(&name.name).into_iter().flatten();
        match siblings.find(|&&first| same_kind(first) && param_types(first).eq(param_types(id))) {
            Some(&first) => self.report_duplicate(file, name, Some(schema[first].origin)),
            None => self.schema[file.class].operators.entry(name.name).or_default().push(id),
        }
    }
}
