//! The class tree.

use super::{Declarer, Part, modifiers};
use crate::compile::references::Declaration;
use crate::compile::unit::file_stem;
use crate::schema::{Class, ClassId, Flags};
use crate::source::{Code, Diagnostic, Name, Span};
use crate::syntax::ast::{self, Decl};

/// The most ancestors that a class may have; lookups walk them. UT2004's deepest has 12.
const ANCESTORS_MAX: u32 = 200;

/// Reports a file that parsed without error, but declares no class.
pub fn check_has_class(file: &ast::File, errors: &mut Vec<Diagnostic>) {
    let reported =
        || errors.iter().any(|error| error.is_error() && error.source.path == file.source.path);
    if file.class().is_none() && !reported() {
        let mut error = Diagnostic::new(
            Code::ClassName,
            &file.source,
            Span::default(),
            "this file declares no class",
        );
        error.label("expected here").help(format!(
            "Start it with `class {} extends Actor;`.",
            file_stem(&file.source.path)
        ));
        errors.push(error);
    }
}

impl Declarer<'_, '_> {
    /// Makes the classes and links them. Gives them with each parent before its children.
    pub(super) fn class_tree(&mut self) -> Option<Vec<ClassId>> {
        for class in 0..self.units.len() {
            self.add_class(ClassId(class as u32));
        }
        let names = self.schema.names.clone();
        let in_package = |package: &str, class: &str| {
            self.schema.find_class(Some(names.find(package)?), names.find(class)?, None)
        };
        let (object, class, enumeration) =
            (in_package("Core", "Object"), in_package("Core", "Class"), in_package("Core", "Enum"));
        let actor = in_package("Engine", "Actor");
        let (Some(object), Some(class), Some(enumeration)) = (object, class, enumeration) else {
            return self.lacks("the class `Object`");
        };
        let core = &mut self.schema.core;
        (core.object, core.class, core.enumeration, core.actor) =
            (object, class, enumeration, actor);
        for class in self.schema.class_ids() {
            self.link_parent(class);
        }
        self.break_cycles();
        let order = self.number_subtrees();
        for &class in &order {
            self.apply_header(class);
        }
        Some(order)
    }

    fn add_class(&mut self, id: ClassId) {
        let unit = &self.units[id.0 as usize];
        let parts = unit.files.iter().enumerate().map(|(index, file)| {
            let source = file.source.id;
            self.schema.sources.insert(source, file.source.clone());
            self.unresolved.names.extend(&file.unparsed_words);

            Part {
                class: id,
                source,
                flags: if index > 0 { Flags::ADDITION } else { Flags::empty() },
            }
        });
        let parts: Vec<Part> = parts.collect();
        let (part, header) = (parts[0], unit.file().class());
        self.parts.push(parts);
        let origin = part.origin(header.map_or(Span::default(), |header| header.name.span));
        self.schema.classes.push(Class {
            name: unit.name,
            package: unit.package,
            own: unit.own,
            origin,
            ..Class::default()
        });
        check_has_class(unit.file(), self.errors);
        // A game's own classes stay usable, since their errors are not shown.
        if unit.file().is_partial
            && unit.own
            && unit.file().class().is_some_and(|header| header.parent.is_some())
        {
            self.unresolved.classes.insert(id);
        }
        let stem = file_stem(&unit.file().source.path);
        let mut headers =
            unit.file().decls.iter().filter_map(|decl| {
                if let Decl::Class(class) = decl { Some(class.name) } else { None }
            });
        if let Some(name) = headers.next().filter(|name| name.name != unit.name) {
            let spelling = self.spelling(part, name);
            self.unresolved.names.insert(name.name);
            self.error(
                part,
                Code::ClassName,
                name.span,
                format!("the class `{spelling}` is in the file of `{stem}`"),
            )
            .help(format!("Rename the class to `{stem}`, or the file to `{spelling}.uc`."));
        }
        if let Some(second) = headers.next() {
            self.unresolved.names.insert(second.name);
            self.error(
                part,
                Code::ClassName,
                second.span,
                "this file already has a class".to_owned(),
            );
        }
        match self.schema.find_class(Some(unit.package), unit.name, None) {
            Some(first) => {
                let first = self.schema[self.schema[first].origin.source].path.clone();
                self.error(
                    part,
                    Code::Duplicate,
                    origin.span,
                    format!("the package already has a class `{stem}`, in {first}"),
                );
            }
            None => self.schema.classes_by_name.entry(unit.name).or_default().push(id),
        }
    }

    fn header(&self, class: ClassId) -> (Part, Option<&'_ ast::ClassDecl>) {
        (self.parts[class.0 as usize][0], self.units[class.0 as usize].file().class())
    }

    /// Makes `class` a child of `Object`, about which nothing more is said.
    fn orphan(&mut self, class: ClassId) {
        self.schema[class].parent = Some(self.schema.core.object);
        self.unresolved.classes.insert(class);
    }

    fn link_parent(&mut self, class: ClassId) {
        if class == self.schema.core.object {
            return;
        }
        let part = self.header(class).0;
        let Some(header) = self.units[class.0 as usize].file().class() else {
            return self.orphan(class);
        };
        let Some(written) = &header.parent else {
            self.error(
                part,
                Code::BadDeclaration,
                header.name.span,
                "every class but `Object` extends another".to_owned(),
            )
            .help(
                "Add `extends Actor`, or `extends Object` for something that is not in the world.",
            );
            return self.orphan(class);
        };
        let mut parent =
            self.scope(part).class_named(written.scope.map(|scope| scope.name), written.name);
        // `class Trigger extends Trigger;` in another package means the one that it hides.
        if parent == Some(class) {
            parent = self.schema.classes_by_name[&written.name.name]
                .iter()
                .copied()
                .rfind(|&other| other != class)
                .or(parent);
        }
        match parent {
            Some(parent) => {
                self.schema[class].parent = Some(parent);
                self.refer(part, written.name, Declaration::Class(parent));
            }
            None => self.orphan(class),
        }
    }

    fn break_cycles(&mut self) {
        // For each class, the class from which the walk that first reached it began.
        let mut reached_from = vec![None; self.schema.classes.len()];
        for start in self.schema.class_ids() {
            let mut next = Some(start);
            while let Some(class) = next {
                match reached_from[class.0 as usize].replace(start) {
                    Some(from) if from == start => {
                        let message =
                            format!("`{}` is its own ancestor", self.schema.class_name(class));
                        self.refuse_parent(class, Code::InheritanceCycle, message);
                        break;
                    }
                    Some(_) => break,
                    None => next = self.schema[class].parent,
                }
            }
        }
    }

    fn refuse_parent(&mut self, class: ClassId, code: Code, message: String) {
        let (part, header) = self.header(class);
        let span = header
            .and_then(|header| header.parent.as_ref())
            .map_or(Span::default(), |parent| parent.span);
        self.error(part, code, span, message);
        self.orphan(class);
    }

    fn number_subtrees(&mut self) -> Vec<ClassId> {
        let mut children = vec![Vec::new(); self.schema.classes.len()];
        for class in self.schema.class_ids() {
            if let Some(parent) = self.schema[class].parent {
                children[parent.0 as usize].push(class);
            }
        }
        let mut order = Vec::new();
        let mut pending = vec![(self.schema.core.object, 0)];
        while let Some((class, depth)) = pending.pop() {
            if depth > ANCESTORS_MAX {
                if self.schema[class]
                    .parent
                    .is_some_and(|parent| !self.unresolved.classes.contains(&parent))
                {
                    self.refuse_parent(
                        class,
                        Code::TooLarge,
                        format!("a class has at most {ANCESTORS_MAX} ancestors"),
                    );
                }
                self.orphan(class);
            } else if self.schema[class]
                .parent
                .is_some_and(|parent| self.unresolved.classes.contains(&parent))
            {
                self.unresolved.classes.insert(class);
            }
            self.schema[class].subtree = order.len() as u32..order.len() as u32 + 1;
            order.push(class);
            pending
                .extend(children[class.0 as usize].iter().rev().map(|&child| (child, depth + 1)));
        }
        for &class in order.iter().rev() {
            if let Some(parent) = self.schema[class].parent {
                self.schema[parent].subtree.end =
                    self.schema[parent].subtree.end.max(self.schema[class].subtree.end);
            }
        }
        order
    }

    fn apply_header(&mut self, class: ClassId) {
        let part = self.header(class).0;
        let Some(header) = self.units[class.0 as usize].file().class() else { return };
        let mut scope = self.scope(part);
        let flags = scope.flags(&header.modifiers, modifiers::CLASS, "a class");
        let within = header.within.map(|within| scope.class_named(None::<Name>, within));
        let parent = self.schema[class].parent.map(|parent| &self.schema[parent]);
        let inherited = parent.map_or(Flags::empty(), |parent| parent.flags & Flags::INSTANCED);
        self.schema[class].within = within.flatten().or(parent.and_then(|parent| parent.within));
        self.schema[class].flags = flags | inherited;
        if flags.contains(Flags::INSTANCED) {
            for ancestor in self.schema.ancestry(class).collect::<Vec<_>>() {
                self.schema[ancestor].instanced_below = true;
            }
        }
        if within == Some(None)
            || self.schema[class]
                .parent
                .is_some_and(|parent| self.unresolved.classes.contains(&parent))
        {
            self.unresolved.classes.insert(class);
        }
    }
}
