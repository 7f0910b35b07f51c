//! Makes `Super(C).F()` safe where `C` is no ancestor. The original runs `F` on `self` all the
//! same, and mods use that to *borrow* a function from an unrelated class.
//!
//! Bytecode finds variables by offset and virtual functions by slot, and in an object of another
//! class those mean something else. So a borrowed function is compiled with a cast of `self` before
//! each use of something that a borrower lacks: `Ammo` becomes `Weapon(Self).Ammo`. An object of
//! `C` passes the cast, and for a borrower it is a fault. What the function calls directly on
//! `self` is borrowed in turn, so this works through a list until no function gains a borrower.
//! Code that nothing borrows is left as it is.

use super::deferred::Trees;
use super::tree::{Action, Call, Dispatch, Kind, Statement, Tree, TypedExpr};
use crate::schema::{ClassId, Flags, FuncId, Schema, Type};
use crate::source::{Map, Span};

/// Natives that use only their arguments, so that any object can borrow them. Mods borrow this one
/// because a server that reports no statistics has no `GameStats` to ask.
const NATIVES_WITHOUT_SELF: [&str; 1] = ["GetStatsIdentifier"];

/// Adds the casts that the borrowed functions among `trees` need.
pub fn guard_borrowed_functions(schema: &Schema, trees: &mut Trees<'_>) {
    let mut borrowings = Borrowings::default();
    for (index, tree) in trees.checked.iter().enumerate() {
        if tree.borrows {
            borrowings.worklist.push(FuncId(index as u32));
        }
    }
    // A function can gain a borrower after it has been guarded. It then starts over from the tree
    // that the checker made.
    let mut originals: Map<FuncId, Tree> = Map::default();
    while let Some(id) = borrowings.worklist.pop() {
        let tree = trees.get_mut(id);
        if tree.is_faulty {
            continue;
        }
        *tree = originals.entry(id).or_insert_with(|| tree.clone()).clone();
        let mut classes = borrowings.borrowers.get(&id).cloned().unwrap_or_default();
        classes.push(schema[id].class);
        let mut inserter = CastInserter { schema, classes, borrowings: &mut borrowings };
        inserter.statements(&mut tree.statements);
    }
}

/// Which classes borrow which functions.
#[derive(Default)]
struct Borrowings {
    borrowers: Map<FuncId, Vec<ClassId>>,
    /// The functions that have yet to be guarded, or have gained a borrower since.
    worklist: Vec<FuncId>,
}

impl Borrowings {
    fn add(&mut self, function: FuncId, borrower: ClassId) {
        let borrowers = self.borrowers.entry(function).or_default();
        if borrowers.contains(&borrower) {
            return;
        }
        borrowers.push(borrower);
        if !self.worklist.contains(&function) {
            self.worklist.push(function);
        }
    }
}

/// Adds the casts to one body, and notes what that body borrows in turn.
struct CastInserter<'a> {
    schema: &'a Schema,
    /// The class of `self` is one of these, or descends from one.
    classes: Vec<ClassId>,
    borrowings: &'a mut Borrowings,
}

impl CastInserter<'_> {
    fn statements(&mut self, statements: &mut [Statement]) {
        for statement in statements {
            self.statement(&mut statement.action);
        }
    }

    fn statement(&mut self, action: &mut Action) {
        match action {
            Action::Eval(value)
            | Action::GotoName(value)
            | Action::Return(Some(value))
            | Action::Assert(value)
            | Action::Latent(value) => self.expr(value),
            Action::Assign(target, value) => {
                self.expr(target);
                self.expr(value);
            }
            Action::If(arms, otherwise) => {
                for (test, then) in arms {
                    self.expr(test);
                    self.statements(then);
                }
                self.statements(otherwise);
            }
            Action::Loop { test, step, body, .. } => {
                if let Some(test) = test {
                    self.expr(test);
                }
                self.statements(step);
                self.statements(body);
            }
            Action::Foreach { items, variable, body } => {
                self.expr(items);
                self.expr(variable);
                self.statements(body);
            }
            Action::Switch { cases, body, .. } => {
                for (test, _) in cases {
                    self.expr(test);
                }
                self.statements(body);
            }
            Action::Label(_)
            | Action::Goto(..)
            | Action::Return(None)
            | Action::Break
            | Action::Continue => {}
        }
    }

    fn expr(&mut self, expr: &mut TypedExpr) {
        // The checker has typed `Self` and `Class` after the function's class, which is wrong for a
        // borrower. A conversion of either must start from the type that is certain, so that it
        // tests the class where it has to.
        if let Kind::Convert(inner) = &mut expr.kind
            && let Some(certain) = self.certain_type(inner)
            && !matches!(expr.ty, Type::Class(_))
        {
            inner.ty = certain;
            return;
        }
        // `Class.Name` and the like are variables of `Object`, which any class has.
        if let Kind::Field(Some(object), _) = &mut expr.kind
            && let Some(certain @ Type::Class(_)) = self.certain_type(object)
        {
            object.ty = certain;
            return;
        }
        // Any other use of the two is cast to the type that the checker has given it.
        if let Some(certain) = self.certain_type(expr) {
            let TypedExpr { ty: stated, span, .. } = *expr;
            let inner =
                TypedExpr::new(std::mem::replace(&mut expr.kind, Kind::Zero), certain, span);
            *expr = TypedExpr::new(Kind::Convert(Box::new(inner)), stated, span);
            return;
        }
        for child in expr.children_mut() {
            self.expr(child);
        }
        let word = expr.word;
        match &mut expr.kind {
            Kind::Field(object, field) => {
                let owner = self.schema[*field].class;
                if let Some(checked) = self.checked_self(object.as_deref(), owner, word) {
                    *object = Some(Box::new(checked));
                }
            }
            Kind::Call(call) => self.call(call, word),
            _ => {}
        }
    }

    /// For a `Self` or a `Class` that may not be of its stated type, the type that it surely has.
    fn certain_type(&self, expr: &TypedExpr) -> Option<Type> {
        let core = &self.schema.core;
        match (&expr.kind, expr.ty) {
            (Kind::This, Type::Object(class)) if !self.is_always(class) => {
                Some(Type::Object(core.object))
            }
            (Kind::Field(object, field), Type::Class(class))
                if *field == core.class_field
                    && self_kind(object.as_deref()).is_some()
                    && !self.is_always(class) =>
            {
                Some(Type::Class(core.object))
            }
            _ => None,
        }
    }

    /// Guards a call on `self` with a cast, or has its function borrowed in turn.
    fn call(&mut self, call: &mut Call, word: Span) {
        if self_kind(call.object.as_ref()).is_none() {
            return;
        }
        if let Some(required) = self.class_required_by(call) {
            if let Some(checked) = self.checked_self(call.object.as_ref(), required, word) {
                call.object = Some(checked);
            }
            return;
        }
        let owner = self.schema[call.function].class;
        for &class in &self.classes {
            if !self.schema.descends(class, owner) {
                self.borrowings.add(call.function, class);
            }
        }
    }

    /// The class that `self` must be of for `call` even to start. There is none for a direct call
    /// of a plain script function, whose own body can be guarded instead.
    fn class_required_by(&self, call: &Call) -> Option<ClassId> {
        let function = &self.schema[call.function];
        let is_super = call.dispatch == Dispatch::Super;
        let name = self.schema.text(function.name);
        if function.flags.contains(Flags::NATIVE | Flags::FINAL)
            && NATIVES_WITHOUT_SELF.iter().any(|native| native.eq_ignore_ascii_case(name))
        {
            return None;
        }
        if function.slot.is_some() && !is_super {
            // Every class below the first declaration has the slot.
            return Some(self.schema[self.schema.first_declaration(call.function)].class);
        }
        // For these the engine reads variables of the function's class: a native's own, a
        // delegate's binding, or those of a replication condition.
        let needs_own_class = function.flags.intersects(Flags::NATIVE | Flags::PREDICTED)
            || (!is_super && (function.delegate.is_some() || function.rule.is_some()));
        needs_own_class.then_some(function.class)
    }

    /// Casts `object` to `class`, if it is `self` or its defaults and might not be of that class.
    fn checked_self(
        &self,
        object: Option<&TypedExpr>,
        class: ClassId,
        word: Span,
    ) -> Option<TypedExpr> {
        if self.is_always(class) {
            return None;
        }
        let kind = self_kind(object)?;
        let unchecked = TypedExpr::new(kind, Type::Object(self.schema.core.object), word);
        Some(TypedExpr::new(Kind::Convert(Box::new(unchecked)), Type::Object(class), word))
    }

    /// Whether `self` is sure to be a `class`.
    fn is_always(&self, class: ClassId) -> bool {
        self.classes.iter().all(|&possible| self.schema.descends(possible, class))
    }
}

/// The object of a variable or a call, if that is `self` or its defaults.
fn self_kind(object: Option<&TypedExpr>) -> Option<Kind> {
    match object.map(|object| &object.kind) {
        None => Some(Kind::This),
        Some(Kind::Defaults(None)) => Some(Kind::Defaults(None)),
        Some(_) => None,
    }
}
