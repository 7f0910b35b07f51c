//! Builds the class tree: makes each class, links it to its parent, and applies its header.
//!
//! Invariant: afterwards every class descends from `Object`, whatever the scripts say, so a walk
//! up the tree always ends. A class whose parent is missing, circular or too deep becomes a child
//! of `Object`. It and its descendants are marked as unresolved, and later passes skip them.

use super::{ClassFile, Declarer, modifiers};
use crate::compile::references::Declaration;
use crate::compile::unit::file_stem;
use crate::schema::{Class, ClassId, Flags};
use crate::source::{Code, Diagnostic, Span};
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

impl<'a> Declarer<'a, '_> {
    /// Makes the classes and links them. Returns them with each parent before its children.
    pub(super) fn build_class_tree(&mut self) -> Option<Vec<ClassId>> {
        for class in 0..self.units.len() {
            self.add_class(ClassId(class as u32));
        }
        self.find_core_classes()?;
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
        let mut files = Vec::new();
        for (index, tree) in unit.files.iter().enumerate() {
            let source = tree.source.id;
            self.schema.sources.insert(source, tree.source.clone());
            self.unresolved.names.extend(&tree.unparsed_words);
            let flags = if index > 0 { Flags::ADDITION } else { Flags::empty() };
            files.push(ClassFile { class: id, source, flags });
        }
        self.files.push(files);

        let file = self.main_file(id);
        let header = self.header(id);
        let origin = file.origin(header.map_or(Span::default(), |header| header.name.span));
        self.schema.classes.push(Class {
            name: unit.name,
            package: unit.package,
            own: unit.own,
            origin,
            ..Class::default()
        });
        check_has_class(unit.file(), self.errors);
        // Only the user's classes are given up when some of their text is unreadable. A game's
        // stay usable, since their errors are not shown.
        let has_parent = header.is_some_and(|header| header.parent.is_some());
        if unit.file().is_partial && unit.own && has_parent {
            self.unresolved.classes.insert(id);
        }
        self.check_header_names(id);
        match self.schema.find_class(Some(unit.package), unit.name, None) {
            Some(first) => {
                let stem = file_stem(&unit.file().source.path);
                let first = &self.schema[self.schema[first].origin.source].path;
                let message = format!("the package already has a class `{stem}`, in {first}");
                self.error(file, Code::Duplicate, origin.span, message);
            }
            None => self.schema.classes_by_name.entry(unit.name).or_default().push(id),
        }
    }

    /// Checks that the class is named after its file, and is alone in it. A refused name is marked
    /// as unresolved, so that its uses are not reported as well.
    fn check_header_names(&mut self, class: ClassId) {
        let unit = &self.units[class.0 as usize];
        let file = self.main_file(class);
        let mut names = unit.file().decls.iter().filter_map(|decl| match decl {
            Decl::Class(header) => Some(header.name),
            _ => None,
        });
        if let Some(first) = names.next()
            && first.name != unit.name
        {
            self.unresolved.names.insert(first.name);
            let stem = file_stem(&unit.file().source.path);
            let spelling = self.spelling(file, first);
            let message = format!("the class `{spelling}` is in the file of `{stem}`");
            self.error(file, Code::ClassName, first.span, message)
                .help(format!("Rename the class to `{stem}`, or the file to `{spelling}.uc`."));
        }
        if let Some(second) = names.next() {
            self.unresolved.names.insert(second.name);
            self.error(file, Code::ClassName, second.span, "this file already has a class");
        }
    }

    fn header(&self, class: ClassId) -> Option<&'a ast::ClassDecl> {
        self.units[class.0 as usize].file().class()
    }

    /// Makes `class` an unresolved child of `Object`, because its real parent cannot be used.
    fn orphan(&mut self, class: ClassId) {
        self.schema[class].parent = Some(self.schema.core.object);
        self.unresolved.classes.insert(class);
    }

    fn has_unresolved_parent(&self, class: ClassId) -> bool {
        self.schema[class].parent.is_some_and(|parent| self.unresolved.classes.contains(&parent))
    }

    fn link_parent(&mut self, class: ClassId) {
        if class == self.schema.core.object {
            return;
        }
        let file = self.main_file(class);
        let Some(header) = self.header(class) else { return self.orphan(class) };
        let Some(written) = &header.parent else {
            let message = "every class but `Object` extends another";
            self.error(file, Code::BadDeclaration, header.name.span, message).help(
                "Add `extends Actor`, or `extends Object` for something that is not in the world.",
            );
            return self.orphan(class);
        };
        let package = written.scope.map(|scope| scope.name);
        let Some(mut parent) = self.scope(file).class_named(package, written.name) else {
            return self.orphan(class);
        };
        // `class Trigger extends Trigger;` in another package means the one that it hides.
        if parent == class {
            let namesakes = &self.schema.classes_by_name[&written.name.name];
            parent = namesakes.iter().copied().rfind(|&other| other != class).unwrap_or(class);
        }
        self.schema[class].parent = Some(parent);
        self.refer(file, written.name, Declaration::Class(parent));
    }

    /// Reports and cuts each cycle of inheritance. A walk goes up from each class until it meets
    /// one that has been visited. If that was by the same walk, the walk has gone round a cycle.
    fn break_cycles(&mut self) {
        // For each class, where the latest walk that reached it began.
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
        let written = self.header(class).and_then(|header| header.parent.as_ref());
        let span = written.map_or(Span::default(), |parent| parent.span);
        self.error(self.main_file(class), code, span, message);
        self.orphan(class);
    }

    /// Numbers the classes in preorder, and returns them in that order. A class and its descendants
    /// then have consecutive numbers, so a test of descent is a test of a range.
    fn number_subtrees(&mut self) -> Vec<ClassId> {
        let mut children = vec![Vec::new(); self.schema.classes.len()];
        for class in self.schema.class_ids() {
            if let Some(parent) = self.schema[class].parent {
                children[parent.0 as usize].push(class);
            }
        }
        let mut order = Vec::new();
        let mut subtrees = vec![0..0; children.len()];
        let mut pending = vec![(self.schema.core.object, 0)];
        while let Some((class, depth)) = pending.pop() {
            if depth > ANCESTORS_MAX {
                // Only the first class that is too deep is reported, not each of its descendants.
                if !self.has_unresolved_parent(class) {
                    let message = format!("a class has at most {ANCESTORS_MAX} ancestors");
                    self.refuse_parent(class, Code::TooLarge, message);
                }
                self.orphan(class);
            } else if self.has_unresolved_parent(class) {
                self.unresolved.classes.insert(class);
            }
            let number = order.len() as u32;
            subtrees[class.0 as usize] = number..number + 1;
            order.push(class);
            for &child in children[class.0 as usize].iter().rev() {
                pending.push((child, depth + 1));
            }
        }
        // Children come first here, so each range is complete before it extends its parent's.
        for &class in order.iter().rev() {
            if let Some(parent) = self.schema[class].parent {
                let end = subtrees[class.0 as usize].end;
                let of_parent = &mut subtrees[parent.0 as usize];
                of_parent.end = of_parent.end.max(end);
            }
        }
        self.schema.subtrees = subtrees;
        order
    }

    /// Applies the modifiers and the `within` clause. Subclasses inherit `instanced`,
    /// `perobjectconfig`, `config(Name)` and `within`.
    fn apply_header(&mut self, class: ClassId) {
        let file = self.main_file(class);
        let Some(header) = self.header(class) else { return };
        let mut scope = self.scope(file);
        let flags = scope.flags(&header.modifiers, modifiers::CLASS, "a class");
        let within = header.within.and_then(|within| scope.class_named(None, within));
        let is_within_unknown = header.within.is_some() && within.is_none();
        let mut config_file = None;
        for &(modifier, argument) in &header.arguments {
            if scope.spelling(modifier.span).eq_ignore_ascii_case("config") {
                config_file = Some(scope.spelling(argument).trim_matches(['"', '\'']).to_owned());
            }
        }
        let parent = self.schema[class].parent.map(|parent| &self.schema[parent]);
        let inheritable = Flags::INSTANCED | Flags::PER_OBJECT_CONFIG;
        let inherited = parent.map_or(Flags::empty(), |parent| parent.flags & inheritable);
        let config_file = config_file.or_else(|| parent?.config_file.clone());
        self.schema[class].within = within.or(parent.and_then(|parent| parent.within));
        self.schema[class].config_file = config_file;
        self.schema[class].flags = flags | inherited;
        if flags.contains(Flags::INSTANCED) {
            for ancestor in self.schema.ancestry(class).collect::<Vec<_>>() {
                self.schema[ancestor].instanced_below = true;
            }
        }
        if is_within_unknown || self.has_unresolved_parent(class) {
            self.unresolved.classes.insert(class);
        }
    }
}
