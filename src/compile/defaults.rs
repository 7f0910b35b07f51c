//! Applies `defaultproperties`, giving each class its defaults and each subobject its values.
//!
//! The values are written into the heap image from which every world starts, in three passes:
//!
//! 1. Every subobject (`Begin Object`) is created, so that any line can name any of them.
//! 2. Each class copies its parent's defaults and applies its own lines. Parents go first.
//! 3. Each subobject copies the finished defaults of its class and applies its own lines.
//!
//! A line that cannot be applied is reported and skipped. Unresolved classes are left alone.

use std::sync::Arc;

use super::references::{Declaration, References};
use super::scope::Unresolved;
use super::unit::Unit;
use super::ut2004::engine_help;
use crate::heap::{Heap, ObjId};
use crate::schema::{ClassId, FieldId, Origin, Schema, Type};
use crate::source::{Code, Diagnostic, Source, Span, did_you_mean};
use crate::syntax::defaults::Line;

struct Applier<'a> {
    heap: &'a mut Heap,
    schema: &'a Schema,
    unresolved: &'a Unresolved,
    errors: &'a mut Vec<Diagnostic>,
    references: &'a mut References,
}

/// The lines of one `defaultproperties` block or one subobject, with the object that they set.
struct Block<'a> {
    /// The class in whose file the lines stand. Names in them are looked up from there.
    owner: ClassId,
    source: &'a Arc<Source>,
    lines: &'a [Line],
    object: ObjId,
    /// The lines are among our additions to an engine class. Those set only the variables that
    /// the class itself declares, and leave alone what it inherits.
    is_addition: bool,
}

/// Fills in the default object of every class, and every subobject.
pub fn apply(
    units: &[Unit],
    unresolved: &Unresolved,
    heap: &mut Heap,
    errors: &mut Vec<Diagnostic>,
    references: &mut References,
) {
    let schema = heap.schema.clone();
    let mut applier = Applier { heap, schema: &schema, unresolved, errors, references };
    let mut order: Vec<ClassId> =
        schema.class_ids().filter(|class| !unresolved.classes.contains(class)).collect();
    order.sort_by_key(|&class| schema.subtree(class).start);
    let blocks_of = |owner: ClassId, object: ObjId| {
        // Our additions come first, so that a game's own value wins.
        let files = units[owner.0 as usize].files.iter().enumerate().rev();
        files.map(move |(index, file)| Block {
            owner,
            source: &file.source,
            lines: &file.defaults,
            object,
            is_addition: index > 0,
        })
    };
    let mut subobjects = Vec::new();
    for &class in &order {
        for block in blocks_of(class, ObjId::NONE) {
            applier.make_subobjects(&block, &mut subobjects);
        }
    }
    for &class in &order {
        let defaults = applier.heap.defaults(class);
        if let Some(parent) = schema[class].parent {
            applier.inherit(parent, defaults, ObjId::NONE);
        }
        for block in blocks_of(class, defaults) {
            applier.apply_block(&block);
        }
    }
    for block in &subobjects {
        let class = applier.heap.class_of(block.object);
        applier.inherit(class, block.object, ObjId::of_class(block.owner));
        applier.heap.bind_inherited_delegates(block.object);
        applier.apply_block(block);
    }
}

impl Applier<'_> {
    fn warn(&mut self, source: &Arc<Source>, span: Span, message: String, help: Option<String>) {
        let mut warning = Diagnostic::new(Code::BadDefault, source, span, message);
        warning.suggest(help);
        self.errors.push(warning);
    }

    /// Copies the defaults of `class` into `object`. An object's name and outer are variables too,
    /// so its identity has to be set again afterwards.
    fn inherit(&mut self, class: ClassId, object: ObjId, outer: ObjId) {
        let name = self.heap.name_of(object);
        self.heap.copy_variables(self.heap.defaults(class), object);
        self.heap.set_identity(object, outer, name);
    }

    /// Creates the subobjects that `block` declares, at any depth, and adds their blocks to `made`.
    fn make_subobjects<'b>(&mut self, block: &Block<'b>, made: &mut Vec<Block<'b>>) {
        let source = block.source;
        for line in block.lines {
            let Line::Object { header, class, name, lines } = line else { continue };
            let (Some(class), Some(name)) = (class, name) else {
                let help = Some("Write `Begin Object Class=Kind Name=Label`.".to_owned());
                self.warn(source, *header, "a subobject needs a class and a name".to_owned(), help);
                continue;
            };
            let Some(class) = self.subobject_class(block, *class) else { continue };
            if !self.unresolved.classes.contains(&class) {
                let object = self.heap.subobject(block.owner, class, source.slice(*name));
                let inner = Block { lines, object, ..*block };
                self.make_subobjects(&inner, made);
                made.push(inner);
            }
        }
    }

    /// Finds the class that follows `Class=`, or reports that there is none. It may be written as
    /// `Name`, `Package.Name` or `Class'Package.Name'`, and a wrong package is forgiven.
    fn subobject_class(&mut self, block: &Block<'_>, span: Span) -> Option<ClassId> {
        let schema = self.schema;
        let written = block.source.slice(span);
        let path = written.split('\'').nth(1).unwrap_or(written);
        let name = path.rsplit('.').next().unwrap_or(path);
        let find = |path| schema.class_by_path(path, Some(block.owner));
        let Some(class) = find(path).or_else(|| find(name)) else {
            let known = schema.class_ids().map(|class| schema.class_name(class));
            let help = engine_help(schema, None, name).or_else(|| did_you_mean(name, known));
            self.warn(block.source, span, format!("there is no class `{path}`"), help);
            return None;
        };
        self.references.note(Origin { source: block.source.id, span }, Declaration::Class(class));
        Some(class)
    }

    fn apply_block(&mut self, block: &Block<'_>) {
        let class = self.heap.class_of(block.object);
        for line in block.lines {
            if let Line::Assign { name, index, value } = *line
                && let Some(field) = self.find_variable(block, class, name)
                && !self.is_left_alone(block, field)
            {
                self.assign(block, field, name, index, value);
            }
        }
    }

    /// Finds the variable that a line sets. An unknown one is reported, unless an earlier error
    /// may be why it is unknown.
    fn find_variable(&mut self, block: &Block<'_>, class: ClassId, span: Span) -> Option<FieldId> {
        let schema = self.schema;
        let text = block.source.slice(span);
        if let Some(field) = schema.find_property(class, text) {
            let origin = Origin { source: block.source.id, span };
            self.references.note(origin, Declaration::Field(field));
            return Some(field);
        }
        if !schema.names.find(text).is_some_and(|name| self.unresolved.names.contains(&name)) {
            let message = format!("`{}` has no variable `{text}`", schema.class_name(class));
            let help = engine_help(schema, Some(class), text)
                .or_else(|| did_you_mean(text, schema.field_names(class)));
            self.warn(block.source, span, message, help);
        }
        None
    }

    /// Whether a line that sets `field` is skipped without a warning.
    fn is_left_alone(&self, block: &Block<'_>, field: FieldId) -> bool {
        let core = &self.schema.core;
        // Exported subobjects repeat their name, but an object's identity is not a default.
        let is_identity = [core.name_field, core.class_field, core.outer_field].contains(&field);
        let field = &self.schema[field];
        is_identity || field.ty == Type::Error || (block.is_addition && field.class != block.owner)
    }

    /// Applies the line `name(index)=value` to `field`, or reports why it cannot.
    fn assign(
        &mut self,
        block: &Block<'_>,
        field: FieldId,
        name: Span,
        index: Option<Span>,
        value: Span,
    ) {
        let source = block.source;
        let mut position = None;
        if let Some(index) = index {
            let Ok(number) = source.slice(index).trim().parse::<usize>() else {
                let message = "an index here must be a whole number".to_owned();
                let help = Some("Write the number itself, counting from 0.".to_owned());
                return self.warn(source, index, message, help);
            };
            position = Some(number);
        }
        let literal = source.slice(value);
        let Err(bad) = self.heap.set_literal(block.object, field, position, literal, block.owner)
        else {
            return;
        };
        // A class whose own declaration is at fault fits nothing, and has been reported.
        let is_unresolved = |word| {
            let class = self.schema.class_by_path(word, Some(block.owner));
            class.is_some_and(|class| self.unresolved.classes.contains(&class))
        };
        if words(literal).any(is_unresolved) {
            return;
        }
        // Where a class is wanted, the last word may name one that only the game's engine has.
        let wants_class = matches!(self.schema[field].ty.item(), Type::Class(_));
        let class_name = words(literal).rfind(|word| !word.is_empty()).filter(|_| wants_class);
        let help = class_name.and_then(|name| engine_help(self.schema, None, name)).or(bad.help);
        let message = format!("`{}` cannot be set: {}", source.slice(name), bad.message);
        self.warn(source, name.to(value), message, help);
    }
}

/// Splits a literal at each character that cannot be in a name. Some of the pieces are empty.
fn words(literal: &str) -> impl DoubleEndedIterator<Item = &str> {
    literal.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}
