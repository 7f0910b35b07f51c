//! Applies `defaultproperties`, giving each class its defaults and each subobject its values.

use std::sync::Arc;

use super::references::{Declaration, References};
use super::scope::Unresolved;
use super::unit::Unit;
use super::ut2004::engine_help;
use crate::heap::{Heap, ObjId};
use crate::schema::{ClassId, Origin, Schema, Type};
use crate::source::{Code, Diagnostic, Source, Span, did_you_mean};
use crate::syntax::defaults::Line;

struct Applier<'a> {
    heap: &'a mut Heap,
    schema: &'a Schema,
    unresolved: &'a Unresolved,
    errors: &'a mut Vec<Diagnostic>,
    references: &'a mut References,
}

/// Lines, the class in whose file they stand, and the object that they set.
struct Block<'a> {
    owner: ClassId,
    source: &'a Arc<Source>,
    lines: &'a [Line],
    object: ObjId,
    /// They are ours, and leave alone what the game's class inherits.
    is_addition: bool,
}

/// Subobjects exist first, so that any line can name any of them, and are filled last, because
/// they start from the finished defaults of their classes.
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
    order.sort_by_key(|&class| schema[class].subtree.start);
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
        blocks_of(class, ObjId::NONE)
            .for_each(|block| applier.make_subobjects(&block, &mut subobjects));
    }
    for &class in &order {
        let defaults = applier.heap.defaults(class);
        if let Some(parent) = schema[class].parent {
            applier.inherit(parent, defaults, ObjId::NONE);
        }
        blocks_of(class, defaults).for_each(|block| applier.assign(&block));
    }
    for block in &subobjects {
        applier.inherit(
            applier.heap.class_of(block.object),
            block.object,
            ObjId::of_class(block.owner),
        );
        applier.heap.bind_inherited_delegates(block.object);
        applier.assign(block);
    }
}

impl Applier<'_> {
    fn warn(&mut self, source: &Arc<Source>, span: Span, message: String, help: Option<String>) {
        let mut warning = Diagnostic::new(Code::BadDefault, source, span, message);
        warning.suggest(help);
        self.errors.push(warning);
    }

    fn inherit(&mut self, class: ClassId, object: ObjId, outer: ObjId) {
        let name = self.heap.name_of(object);
        self.heap.copy_variables(self.heap.defaults(class), object);
        self.heap.set_identity(object, outer, name);
    }

    fn make_subobjects<'b>(&mut self, block: &Block<'b>, made: &mut Vec<Block<'b>>) {
        let (schema, source) = (self.schema, block.source);
        for line in block.lines {
            let Line::Object { header, class, name, lines } = line else { continue };
            let (Some(class), Some(name)) = (class, name) else {
                let help = Some("Write `Begin Object Class=Kind Name=Label`.".to_owned());
                self.warn(source, *header, "a subobject needs a class and a name".to_owned(), help);
                continue;
            };
            let path = source.slice(*class).split('\'').nth(1).unwrap_or(source.slice(*class));
            let last = path.rsplit('.').next().unwrap_or(path);
            let Some(class_id) = schema
                .class_by_path(path, Some(block.owner))
                .or_else(|| schema.class_by_path(last, Some(block.owner)))
            else {
                let similar =
                    || did_you_mean(last, schema.class_ids().map(|class| schema.class_name(class)));
                self.warn(
                    source,
                    *class,
                    format!("there is no class `{path}`"),
                    engine_help(schema, None, last).or_else(similar),
                );
                continue;
            };
            let at = Origin { source: source.id, span: *class };
            self.references.note(at, Declaration::Class(class_id));
            if !self.unresolved.classes.contains(&class_id) {
                let inner = Block {
                    lines,
                    object: self.heap.subobject(block.owner, class_id, source.slice(*name)),
                    ..*block
                };
                self.make_subobjects(&inner, made);
                made.push(inner);
            }
        }
    }

    fn assign(&mut self, block: &Block<'_>) {
        let (schema, source) = (self.schema, block.source);
        let class = self.heap.class_of(block.object);
        for line in block.lines {
            let Line::Assign { name, index, value } = line else { continue };
            let text = source.slice(*name);
            let Some(field) = schema.find_property(class, text) else {
                if !schema
                    .names
                    .find(text)
                    .is_some_and(|name| self.unresolved.names.contains(&name))
                {
                    let help = engine_help(schema, Some(class), text)
                        .or_else(|| did_you_mean(text, schema.field_names(class)));
                    self.warn(
                        source,
                        *name,
                        format!("`{}` has no variable `{text}`", schema.class_name(class)),
                        help,
                    );
                }
                continue;
            };
            let at = Origin { source: source.id, span: *name };
            self.references.note(at, Declaration::Field(field));
            // Exported subobjects repeat their name. An object's identity is not a default.
            let core = &schema.core;
            if schema[field].ty == Type::Error
                || [core.name_field, core.class_field, core.outer_field].contains(&field)
                || (block.is_addition && schema[field].class != block.owner)
            {
                continue;
            }
            let Ok(position) =
                index.map(|index| source.slice(index).trim().parse::<usize>()).transpose()
            else {
                let help = Some("Write the number itself, counting from 0.".to_owned());
                self.warn(
                    source,
                    index.unwrap_or(*name),
                    "an index here must be a whole number".to_owned(),
                    help,
                );
                continue;
            };
            let literal = source.slice(*value);
            let Err(bad) =
                self.heap.set_literal(block.object, field, position, literal, block.owner)
            else {
                continue;
            };
            let words = || literal.split(|end: char| !end.is_ascii_alphanumeric() && end != '_');
            // A class whose own declaration is at fault fits nothing, and has been reported.
            let is_unresolved = |word| {
                schema
                    .class_by_path(word, Some(block.owner))
                    .is_some_and(|class| self.unresolved.classes.contains(&class))
            };
            if !words().any(is_unresolved) {
                let wants_class = matches!(schema[field].ty.item(), Type::Class(_));
                let last = words().rfind(|word| !word.is_empty()).filter(|_| wants_class);
                let help = last.and_then(|class| engine_help(schema, None, class)).or(bad.help);
                self.warn(
                    source,
                    name.to(*value),
                    format!("`{text}` cannot be set: {}", bad.message),
                    help,
                );
            }
        }
    }
}
