//! Finds the types that a game's native classes use, and that no script declares.
//!
//! A game has classes that exist only in its C++, such as an advertising subsystem, and exporting
//! its scripts leaves them out. Only a native class can have held one. Each becomes an opaque
//! class: a child of `Object` with no members, whose references are all `None`.

use super::unit::Unit;
use crate::source::{Name, OrderedMap, Set};
use crate::syntax::ast::{Decl, FunctionDecl, StmtKind, TypeRef};

/// The types that need no declaration.
const SIMPLE_TYPES: [Name; 9] = [
    Name::BYTE,
    Name::INT,
    Name::FLOAT,
    Name::BOOL,
    Name::STRING,
    Name::NAME,
    Name::POINTER,
    Name::CLASS,
    Name::ARRAY,
];

/// Each undeclared type, with the package of the first class that uses it. `is_games` says
/// whether a class is one of the game's.
pub fn undeclared_types(
    units: &[Unit],
    is_games: impl Fn(&Unit) -> bool,
) -> OrderedMap<Name, Name> {
    let mut declared: Set<Name> = SIMPLE_TYPES.into_iter().collect();
    for unit in units {
        declared.insert(unit.name);
        for file in &unit.files {
            // What did not parse may have declared any of its words.
            declared.extend(&file.unparsed_words);
            for decl in &file.decls {
                add_declared_types(decl, &mut declared);
            }
        }
    }
    let mut undeclared = OrderedMap::default();
    for unit in units.iter().filter(|unit| is_games(unit) && is_native(unit)) {
        let mut used = Vec::new();
        for decl in &unit.file().decls {
            add_used_types(decl, &mut used);
        }
        for written in used {
            // Of `array<class<Thing>>`, only `Thing` needs a declaration.
            let innermost =
                std::iter::successors(Some(written), |outer| outer.argument.as_deref()).last();
            if let Some(TypeRef { scope: None, name, .. }) = innermost
                && !declared.contains(&name.name)
            {
                undeclared.entry(name.name).or_insert(unit.package);
            }
        }
    }
    undeclared
}

fn is_native(unit: &Unit) -> bool {
    unit.file()
        .class()
        .is_some_and(|class| class.modifiers.iter().any(|word| word.name == Name::NATIVE))
}

fn add_declared_types(decl: &Decl, declared: &mut Set<Name>) {
    match decl {
        Decl::Enum(enumeration) => {
            declared.insert(enumeration.name.name);
        }
        Decl::Struct(structure) => {
            declared.insert(structure.name.name);
            for inner in &structure.decls {
                add_declared_types(inner, declared);
            }
        }
        Decl::Var(var) if let Some(inline) = &var.inline => add_declared_types(inline, declared),
        _ => {}
    }
}

fn add_used_types<'d>(decl: &'d Decl, used: &mut Vec<&'d TypeRef>) {
    match decl {
        Decl::Var(var) => match &var.inline {
            Some(inline) => add_used_types(inline, used),
            None => used.push(&var.ty),
        },
        Decl::Struct(structure) => {
            for inner in &structure.decls {
                add_used_types(inner, used);
            }
        }
        Decl::Function(function) => add_types_of_function(function, used),
        Decl::State(state) => {
            for function in &state.functions {
                add_types_of_function(function, used);
            }
        }
        _ => {}
    }
}

fn add_types_of_function<'d>(function: &'d FunctionDecl, used: &mut Vec<&'d TypeRef>) {
    used.extend(&function.returns);
    used.extend(function.params.iter().map(|param| &param.ty));
    for statement in &function.body {
        if let StmtKind::Local(local) = &statement.kind {
            used.push(&local.ty);
        }
    }
}
