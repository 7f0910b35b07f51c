//! Collects the hints that the user's code gives about the input and the map that it expects.
//!
//! A mutator that tests `MutateString ~= "reset"` does nothing for any other word, and a trap that
//! searches for a `Mover` with some tag does nothing in a map without one. Random input would never
//! find either, but both can be read off the code.

use super::{BodyClues, Survey};
use crate::compile::tree::{Action, Argument, Call, Kind, Statement, Tree, TypedExpr};
use crate::schema::{Constant, Flags, FuncId, Schema, Type};

/// A longer string is a message, and nothing that a player types.
const WORD_BYTES_MAX: usize = 32;

/// Adds the clues of one body to `survey`.
pub fn collect(schema: &Schema, function: FuncId, tree: &Tree, survey: &mut Survey) {
    let mut collector = ClueCollector { schema, function, survey, body: BodyClues::default() };
    collector.statements(&tree.statements);
    let body = collector.body;
    survey.bodies.insert(function, body);
}

struct ClueCollector<'a> {
    schema: &'a Schema,
    function: FuncId,
    survey: &'a mut Survey,
    body: BodyClues,
}

impl ClueCollector<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match &statement.action {
            Action::Eval(value)
            | Action::Latent(value)
            | Action::Assert(value)
            | Action::GotoName(value)
            | Action::Return(Some(value)) => self.expr(value),
            Action::Assign(target, value) => {
                self.note_write(target);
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
            Action::Foreach { items, body, .. } => {
                self.expr(items);
                self.statements(body);
            }
            Action::Switch { cases, body, .. } => {
                for (test, _) in cases {
                    self.expr(test);
                }
                self.statements(body);
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &TypedExpr) {
        match &expr.kind {
            Kind::Const(Constant::Class(class)) => _ = self.survey.named_classes.insert(*class),
            Kind::Const(Constant::Text(text)) => {
                let viewer = Some(self.schema[self.function].class);
                self.survey.named_classes.extend(self.schema.class_by_path(text, viewer));
            }
            Kind::Convert(inner) => {
                if let (Type::Object(from), Type::Object(to)) = (inner.ty, expr.ty)
                    && !self.schema.descends(from, to)
                {
                    self.survey.sought_classes.insert(to);
                }
            }
            Kind::Field(_, field) => _ = self.survey.used_fields.insert(*field),
            Kind::Update { place, .. } => self.note_write(place),
            Kind::Splice { operands, .. } => self.note_write(&operands[0]),
            Kind::Compare(_, a, b) => {
                self.note_comparand(a, b);
                self.note_comparand(b, a);
                self.unless_class_literal(a);
                return self.unless_class_literal(b);
            }
            Kind::Defaults(Some(class)) => return self.unless_class_literal(class),
            Kind::Call(call) if self.call(call) == CallArguments::AreRead => return,
            _ => {}
        }
        expr.for_each_child(&mut |child| self.expr(child));
    }

    /// A class that is only compared with, or whose defaults are read, is not one that is spawned.
    fn unless_class_literal(&mut self, expr: &TypedExpr) {
        match expr.without_casts().kind {
            Kind::Const(Constant::Class(class)) => _ = self.survey.sought_classes.insert(class),
            _ => self.expr(expr),
        }
    }

    fn call(&mut self, call: &Call) -> CallArguments {
        let callee = &self.schema[call.function];
        self.body.callees.insert(call.function);
        for argument in &call.arguments {
            if let Argument::Out(place) = argument {
                self.note_write(place);
            }
        }
        if callee.flags.contains(Flags::ITERATOR) {
            self.note_search(call);
            return CallArguments::AreRead;
        }
        let takes_option = self.schema.text(callee.name).to_ascii_lowercase().ends_with("option");
        // `~=`, `InStr` and `StrCmp` are such tests, and so are many helpers.
        let is_test = matches!(callee.returns, Type::Bool | Type::Int);
        for word in call.values().filter_map(word_of) {
            if takes_option {
                self.survey.options.insert(word);
            } else if is_test {
                self.body.words.insert(word);
            }
        }
        CallArguments::AreUnread
    }

    /// Notes the class that an iterator looks for, and the variable that has the tag.
    fn note_search(&mut self, call: &Call) {
        let mut sought = None;
        for value in call.object.iter().chain(call.values()) {
            match &value.without_casts().kind {
                Kind::Const(Constant::Class(class)) => {
                    sought = Some(*class);
                    self.survey.sought_classes.insert(*class);
                    continue;
                }
                Kind::Field(_, field) if value.ty == Type::Name => {
                    self.survey.tag_variables.extend(sought.map(|class| (*field, class)));
                }
                _ => {}
            }
            self.expr(value);
        }
    }

    /// Notes `value` if it is a constant. `other` is what it is compared with.
    fn note_comparand(&mut self, value: &TypedExpr, other: &TypedExpr) {
        self.body.words.extend(word_of(value));
        let number = match (value.without_casts().as_word(), value.without_casts().ty) {
            (Some(word), Type::Float) => f32::from_bits(word),
            (Some(word), Type::Int | Type::Byte) => word as i32 as f32,
            _ => return,
        };
        self.body.numbers.insert(number as i32);
        if let Kind::Field(_, field) = other.without_casts().kind {
            self.survey.thresholds.entry(field).or_default().push(number);
        }
    }

    fn note_write(&mut self, place: &TypedExpr) {
        match &place.kind {
            Kind::Index(whole, _) | Kind::Member(whole, _) | Kind::Length(whole) => {
                self.note_write(whole)
            }
            Kind::Field(_, field) => _ = self.body.written.insert(*field),
            _ => {}
        }
    }
}

/// Whether the clues in a call's arguments have been collected with those of the call.
#[derive(PartialEq, Eq)]
enum CallArguments {
    AreRead,
    AreUnread,
}

/// The text of a string or a name that a player could type.
fn word_of(value: &TypedExpr) -> Option<String> {
    let Kind::Const(Constant::Text(text) | Constant::Name(text)) = &value.without_casts().kind
    else {
        return None;
    };
    // A `|` would start another command, and a quote would keep words together.
    let is_typable = |letter: char| matches!(letter, ' '..='~') && !"|\"\\".contains(letter);
    let word = text.trim();
    let is_word = (1..=WORD_BYTES_MAX).contains(&word.len()) && word.chars().all(is_typable);
    is_word.then(|| word.to_owned())
}
