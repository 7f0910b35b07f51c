//! Statements, and where each kind of them may stand.

use super::Checker;
use super::calls::{Position, is_item, limiter};
use super::convert::{enum_of, implicit_cost};
use crate::compile::declare::LOCAL_MODIFIERS;
use crate::compile::references::Declaration;
use crate::compile::tree::{Action, Argument, Expr, Kind, Label, LocalId, LocalRole, Statement};
use crate::schema::{Constant, Flags, FunctionKind, Type};
use crate::source::{Code, Map, Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident, LoopHead, StmtKind};

/// The statements around the one being checked, and the labels of the body.
#[derive(Default)]
pub struct Flow {
    enclosing: Vec<Enclosing>,
    labels: Map<Name, LabelUse>,
}

enum Enclosing {
    Loop,
    Foreach(Span),
    Switch { value: LocalId, cases: Vec<(Expr, Label)>, default: Option<Label> },
}

struct LabelUse {
    label: Label,
    /// Where it stands, and the innermost `foreach` around it.
    declared: Option<(Span, Option<Span>)>,
    gotos: Vec<Span>,
}

impl Flow {
    pub fn in_foreach(&self) -> bool {
        self.foreach().is_some()
    }

    fn foreach(&self) -> Option<Span> {
        self.enclosing.iter().rev().find_map(|around| {
            if let Enclosing::Foreach(span) = around { Some(*span) } else { None }
        })
    }

    /// The switch that a `case` here belongs to. It must not be outside a `foreach` that this is in.
    fn switch(&mut self) -> Option<&mut Enclosing> {
        let nearest =
            self.enclosing.iter_mut().rev().find(|around| !matches!(around, Enclosing::Loop));
        nearest.filter(|around| matches!(around, Enclosing::Switch { .. }))
    }
}

impl Checker<'_> {
    pub(super) fn body(&mut self, written: &[ast::Stmt]) {
        let is_header = |statement: &ast::Stmt| {
            matches!(statement.kind, StmtKind::Local(_) | StmtKind::Empty | StmtKind::Error)
        };
        // Mods switch a function off with a `return;` above its locals, which the original allows.
        let allows_locals = |statement: &&ast::Stmt| {
            is_header(statement) || matches!(statement.kind, StmtKind::Return(None))
        };
        let header_len =
            if self.is_state_code() { 0 } else { written.iter().take_while(allows_locals).count() };
        let mut statements = Vec::new();
        for statement in &written[..header_len] {
            match &statement.kind {
                StmtKind::Local(var) => self.declare_locals(var),
                _ => self.statement(statement, &mut statements),
            }
        }
        if let Some(first) = written.first().filter(|first| {
            self.is_state_code() && !is_header(first) && !matches!(first.kind, StmtKind::Label(_))
        }) {
            self.error(Code::Misplaced, first.span, "state code starts with a label")
                .help("Put `Begin:` before it.");
        }
        written[header_len..]
            .iter()
            .for_each(|statement| self.statement(statement, &mut statements));
        self.tree.statements = statements;
        self.check_labels();
    }

    fn declare_locals(&mut self, var: &ast::Var) {
        self.scope.flags(&var.modifiers, LOCAL_MODIFIERS, "a local");
        let item = self.scope.resolve(&var.ty);
        for declarator in &var.names {
            let name = declarator.name;
            let (locals, local_names) = (&self.tree.locals, &self.local_names);
            let ty = self.scope.sized(item, name, declarator.size.as_ref(), &|scope, array| {
                let Some(id) = local_names.get(&array.name) else { return scope.field_len(array) };
                let local = &locals[id.0 as usize];
                scope.refer_to_local(array.span, local.span);
                if let Type::Fixed(_, len) = local.ty { Some(len) } else { None }
            });
            if self.local_names.contains_key(&name.name) {
                self.error(
                    Code::Duplicate,
                    name.span,
                    format!("`{}` is declared twice", self.quote(name.span)),
                );
            }
            self.add_local(name.name, Some(name.span), ty, LocalRole::Variable);
        }
    }

    fn nested(&mut self, written: &ast::Stmt) -> Vec<Statement> {
        let mut statements = Vec::new();
        self.statement(written, &mut statements);
        statements
    }

    fn inside(&mut self, around: Enclosing, body: &[ast::Stmt]) -> (Vec<Statement>, Enclosing) {
        let mut statements = Vec::new();
        self.flow.enclosing.push(around);
        body.iter().for_each(|statement| self.statement(statement, &mut statements));
        (statements, self.flow.enclosing.pop().expect("pushed above"))
    }

    fn misplaced(&mut self, span: Span, message: &str, help: &str) {
        self.error(Code::Misplaced, span, message).help(help);
    }

    fn statement(&mut self, written: &ast::Stmt, out: &mut Vec<Statement>) {
        let span = written.span;
        let mut push = |action: Action| out.push(action.at(span));
        match &written.kind {
            StmtKind::Empty => {}
            StmtKind::Error => self.tree.is_faulty = true,
            StmtKind::Local(var) => {
                match self.is_state_code() {
                    true => self.misplaced(
                        span,
                        "state code has no locals",
                        "Declare it with `var` in the class, or move the work into a function.",
                    ),
                    false => self.misplaced(
                        span,
                        "a `local` must come before the first statement",
                        "Move it to the top of the function.",
                    ),
                }
                self.declare_locals(var);
            }
            StmtKind::Block(body) => {
                body.iter().for_each(|statement| self.statement(statement, out))
            }
            StmtKind::Expr(value) => push(self.once(|checker| checker.effect(value))),
            StmtKind::Assign(target, value) => {
                push(self.once(|checker| checker.assignment(target, value)))
            }
            StmtKind::If(arms, last) => {
                let arms = arms
                    .iter()
                    .rev()
                    .map(|(test, then)| (self.condition(test), self.nested(then)))
                    .collect();
                push(Action::If(arms, last.as_ref().map_or(Vec::new(), |last| self.nested(last))));
            }
            StmtKind::Loop(head, body) => self.repetition(head, body, span, out),
            StmtKind::DoUntil(body, until) => {
                let body = self.inside(Enclosing::Loop, std::slice::from_ref(body)).0;
                let test =
                    Expr::new(Kind::Not(Box::new(self.condition(until))), Type::Bool, until.span);
                push(Action::Loop {
                    test: Some(test),
                    body_first: true,
                    step: Vec::new(),
                    body,
                    span,
                });
            }
            StmtKind::Switch(value, body) => self.switch(value, body, span, out),
            StmtKind::Case(value) => {
                if let Some(label) = self.once(|checker| checker.case(value, span)) {
                    push(Action::Label(label));
                }
            }
            StmtKind::Label(word) => {
                if let Some(label) = self.label(*word) {
                    push(Action::Label(label));
                }
            }
            StmtKind::Goto(target) => {
                if let Some(jump) = self.once(|checker| checker.goto(target)) {
                    push(jump);
                }
            }
            StmtKind::Return(value) => {
                push(self.once(|checker| checker.return_statement(value.as_deref(), span)))
            }
            StmtKind::Assert(test) => push(Action::Assert(self.condition(test))),
            StmtKind::Break if self.flow.enclosing.is_empty() => {
                self.misplaced(
                    span,
                    "there is no loop or `switch` to `break` out of",
                    "To leave a function, write `return`.",
                );
            }
            StmtKind::Continue
                if self
                    .flow
                    .enclosing
                    .iter()
                    .all(|around| matches!(around, Enclosing::Switch { .. })) =>
            {
                self.misplaced(
                    span,
                    "there is no loop to `continue`",
                    "To leave a function, write `return`.",
                );
            }
            StmtKind::Stop if !self.is_state_code() => self.misplaced(
                span,
                "`stop` ends state code",
                "To leave a function, write `return`.",
            ),
            StmtKind::Break => push(Action::Break),
            StmtKind::Continue => push(Action::Continue),
            StmtKind::Stop => push(Action::Return(None)),
        }
    }

    fn call_at(&mut self, written: &ast::Expr, position: Position) -> Expr {
        match &written.kind {
            ExprKind::Call(callee, arguments)
                if !matches!(callee.kind, ExprKind::Word(Name::VECT | Name::ROT)) =>
            {
                let value = self.call(callee, arguments, written.span, Some(position));
                self.tree.is_faulty |= value.ty == Type::Error;
                value
            }
            _ => self.any_expr(written, None),
        }
    }

    fn effect(&mut self, written: &ast::Expr) -> Action {
        let value = self.call_at(written, Position::Statement);
        if !self.has_effect(&value) {
            let help = matches!(value.kind, Kind::Compare(..))
                .then(|| "To assign, write one `=`.".to_owned());
            self.error(Code::NoEffect, value.span, "this statement does nothing").suggest(help);
        }
        match &value.kind {
            Kind::Call(call) if self.schema[call.function].flags.contains(Flags::LATENT) => {
                Action::Latent(value)
            }
            _ => Action::Eval(value),
        }
    }

    fn has_effect(&self, value: &Expr) -> bool {
        let mut found = value.writes_locals || value.ty == Type::Error;
        found |= match &value.kind {
            Kind::Call(call) => {
                let function = &self.schema[call.function];
                function.kind == FunctionKind::Function || !function.flags.contains(Flags::NATIVE)
            }
            kind => matches!(kind, Kind::New(_) | Kind::Error),
        };
        value.for_each_child(&mut |child| found = found || self.has_effect(child));
        found
    }

    fn assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Action {
        let target = self.expr(target, None);
        self.require_assignable(&target);
        let value = match target.ty {
            Type::Delegate(delegate) => self.binding(value, delegate),
            // It may have been a delegate, or have settled which enum a tag is of.
            Type::Error if matches!(value.kind, ExprKind::Word(_) | ExprKind::Member(..)) => {
                self.faulty(value.span)
            }
            Type::Fixed(..) => {
                self.error(
                    Code::BadArray,
                    target.span,
                    "a static array cannot be assigned as a whole",
                );
                self.faulty(value.span)
            }
            ty => self.expr_as(value, ty),
        };
        Action::Assign(target, value)
    }

    fn repetition(
        &mut self,
        head: &LoopHead,
        body: &ast::Stmt,
        span: Span,
        out: &mut Vec<Statement>,
    ) {
        let body = std::slice::from_ref(body);
        match head {
            LoopHead::For { init, test, step } => {
                init.iter().for_each(|init| self.statement(init, out));
                let test = test.as_ref().map(|test| self.condition(test));
                let step = step.as_ref().map_or(Vec::new(), |step| self.nested(step));
                out.push(
                    Action::Loop {
                        test,
                        body_first: false,
                        step,
                        body: self.inside(Enclosing::Loop, body).0,
                        span,
                    }
                    .at(span),
                );
            }
            LoopHead::Foreach(iterator) => {
                let (variable, items) = self.once(|checker| {
                    let mut items = checker.call_at(iterator, Position::Foreach);
                    (checker.loop_variable(&mut items), items)
                });
                let body = self.inside(Enclosing::Foreach(span), body).0;
                out.extend(
                    variable.map(|variable| Action::Foreach { items, variable, body }.at(span)),
                );
            }
        }
    }

    /// Takes the variable that receives the items out of an iterator's call.
    fn loop_variable(&mut self, items: &mut Expr) -> Option<Expr> {
        let Kind::Call(call) = &mut items.kind else {
            if items.ty != Type::Error {
                self.error(Code::BadIterator, items.span, "`foreach` needs a call of an iterator");
            }
            return None;
        };
        let function = Some(&self.schema[call.function])
            .filter(|function| function.flags.contains(Flags::ITERATOR))?;
        let at = function.params.iter().position(is_item);
        let Some(Argument::Out(variable)) =
            at.map(|at| std::mem::replace(&mut call.arguments[at], Argument::Omitted))
        else {
            self.error(
                Code::BadIterator,
                items.span,
                "this iterator has no variable to put its items in",
            );
            return None;
        };
        let class = call.arguments.first().and_then(Argument::expr).and_then(limiter);
        let item = class.map_or(function.params[at?].ty, |class| self.schema.reference_to(class));
        if implicit_cost(self.schema, item, variable.ty).is_none()
            && call.arguments.iter().filter_map(Argument::expr).all(|value| value.ty != Type::Error)
        {
            let (item, found) = (self.type_name(item), self.type_name(variable.ty));
            self.error(
                Code::TypeMismatch,
                variable.span,
                format!("the loop gives `{item}`, but the variable is `{found}`"),
            )
            .help(format!("Declare the variable as `{item}`."));
        }
        self.require_assignable(&variable);
        Some(variable)
    }

    fn switch(
        &mut self,
        value: &ast::Expr,
        body: &[ast::Stmt],
        span: Span,
        out: &mut Vec<Statement>,
    ) {
        let value = self.once(|checker| checker.expr(value, None));
        // No script can write the name `None`, so this local hides nothing.
        let held = self.add_local(Name::NONE, None, value.ty, LocalRole::Variable);
        out.push(
            Action::Assign(Expr::new(Kind::Local(held), value.ty, value.span), value).at(span),
        );
        if let (body, Enclosing::Switch { cases, default, .. }) =
            self.inside(Enclosing::Switch { value: held, cases: Vec::new(), default: None }, body)
        {
            out.push(Action::Switch { cases, default, body }.at(span));
        }
    }

    fn new_label(&mut self) -> Label {
        self.tree.label_count += 1;
        Label(self.tree.label_count - 1)
    }

    fn case(&mut self, written: &ast::Expr, span: Span) -> Option<Label> {
        let Some(&mut Enclosing::Switch { value: held, .. }) = self.flow.switch() else {
            self.misplaced(
                span,
                "this `case` is not in a `switch`",
                "Look for a `}` too many above it.",
            );
            return None;
        };
        let ty = self.tree.locals[held.0 as usize].ty;
        let value = match ty {
            Type::Error => self.faulty(written.span),
            _ => self.expr(written, enum_of(ty)),
        };
        let errors_before = self.scope.errors.len();
        let (found, operator) =
            (value.ty, if ty == Type::String { Name::LIKE } else { Name::EQUAL });
        let test = self.infix(
            Ident { name: operator, span: written.span },
            Expr::new(Kind::Local(held), ty, written.span),
            value,
        );
        if self.scope.errors.len() > errors_before || !matches!(test.ty, Type::Bool | Type::Error) {
            self.scope.errors.truncate(errors_before);
            let message = format!(
                "this `case` is `{}`, but the `switch` is on `{}`",
                self.type_name(found),
                self.type_name(ty)
            );
            self.error(Code::NoOperator, written.span, message)
                .label("cannot be compared")
                .help("Give each `case` a value of the switch's type.");
        }
        let label = self.new_label();
        if let Some(Enclosing::Switch { cases, .. }) = self.flow.switch() {
            cases.push((test, label));
        }
        Some(label)
    }

    fn label_use(&mut self, name: Name) -> &mut LabelUse {
        if !self.flow.labels.contains_key(&name) {
            let label = self.new_label();
            self.flow.labels.insert(name, LabelUse { label, declared: None, gotos: Vec::new() });
        }
        self.flow.labels.get_mut(&name).expect("inserted above")
    }

    fn label(&mut self, word: Ident) -> Option<Label> {
        let fresh = self.new_label();
        if let (Name::DEFAULT, Some(Enclosing::Switch { default, .. })) =
            (word.name, self.flow.switch())
        {
            if default.replace(fresh).is_some() {
                self.error(Code::Duplicate, word.span, "this `switch` already has a `default`");
            }
            return Some(fresh);
        }
        let foreach = self.flow.foreach();
        if self.is_state_code() && foreach.is_some() {
            self.misplaced(
                word.span,
                "a state's label cannot be inside a `foreach`",
                "Move it out of the loop.",
            );
        }
        let entry = self.label_use(word.name);
        let label = entry.label;
        if entry.declared.replace((word.span, foreach)).is_some() {
            self.error(
                Code::Duplicate,
                word.span,
                format!("there are two labels called `{}`", self.quote(word.span)),
            );
        }
        self.tree.state_labels.extend(self.is_state_code().then_some((word.name, label)));
        Some(label)
    }

    fn goto(&mut self, target: &ast::Expr) -> Option<Action> {
        match target.kind {
            ExprKind::Word(name) if self.is_state_code() && !self.is_variable(name) => {
                let name = Constant::Name(self.scope.names.text(name).into());
                Some(Action::GotoName(Expr::new(Kind::Const(name), Type::Name, target.span)))
            }
            _ if self.is_state_code() => Some(Action::GotoName(self.expr_as(target, Type::Name))),
            ExprKind::Word(name) | ExprKind::Name(name) => {
                let entry = self.label_use(name);
                entry.gotos.push(target.span);
                Some(Action::Goto(entry.label, target.span))
            }
            _ => {
                self.error(
                    Code::UnknownLabel,
                    target.span,
                    "in a function, `goto` takes the name of a label",
                );
                None
            }
        }
    }

    fn check_labels(&mut self) {
        let labels = std::mem::take(&mut self.flow.labels);
        for (&name, entry) in &labels {
            for &goto in &entry.gotos {
                if let Some((label, _)) = entry.declared {
                    self.scope.refer(goto, Declaration::Label(self.scope.origin(label)));
                }
                match entry.declared {
                    Some((_, Some(foreach)))
                        if !foreach.range().contains(&(goto.start as usize)) =>
                    {
                        self.misplaced(
                            goto,
                            "`goto` cannot jump into a `foreach`",
                            "Move the label out of the loop.",
                        );
                    }
                    Some(_) => {}
                    None => {
                        let names = self.scope.names;
                        let declared = labels
                            .iter()
                            .filter(|(_, entry)| entry.declared.is_some())
                            .map(|(&name, _)| names.text(name));
                        let message = format!("this function has no label `{}`", names.text(name));
                        self.scope.unknown(
                            Code::UnknownLabel,
                            Ident { name, span: goto },
                            message,
                            self.scope.similar(names.text(name), declared),
                        );
                        self.tree.is_faulty = true;
                    }
                }
            }
        }
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> Action {
        match (value, self.function.returns) {
            _ if self.is_state_code() => self.misplaced(
                span,
                "state code has nothing to `return` to",
                "Write `stop;` to end it.",
            ),
            (None, Type::Void | Type::Error) => {}
            (Some(value), Type::Void) => {
                self.error(
                    Code::BadReturn,
                    value.span,
                    "this function is declared to return nothing",
                )
                .help("Remove the value, or put its type before the function's name.");
            }
            (None, ty) => {
                _ = self.error(
                    Code::BadReturn,
                    span,
                    format!("this function must return `{}`", self.type_name(ty)),
                )
            }
            (Some(value), ty) => return Action::Return(Some(self.expr_as(value, ty))),
        }
        Action::Return(None)
    }
}
