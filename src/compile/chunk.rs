//! Chunks: the steps of a scenario and the lines of a console, compiled against a finished program.
//!
//! A chunk goes through the same parser, checker and emitter as any body, as a nameless function of
//! the class that it will run on. It can also name the scenario's actors and clients. Each one that
//! it uses becomes a read-only local, which the caller fills in before each run. Compiling a chunk
//! changes nothing in the program.

use std::sync::Arc;

use super::emit::{self, CodeStyle};
use super::references::References;
use super::scope::{Scope, Unresolved};
use super::tree::{Action, Kind, LocalRole, Statement, Tree, TypedExpr};
use super::{Program, check};
use crate::schema::{Bytecode, ClassId, Function, FunctionKind, Origin, Schema, Type};
use crate::source::{Diagnostic, Map, Name, Names, Source, tidy};
use crate::syntax;

/// What the text of a chunk is parsed as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkKind {
    Statements,
    /// A bool expression, whose operands are recorded as it runs.
    Expectation,
    /// An expression of any type.
    Expression,
}

/// Code that runs as a function of an actor. It is not linked, so it fits any world of its program.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub code: Bytecode,
    pub returns: Type,
    /// For each of the [`Externs`] that it uses, the index among those and the register to fill in.
    pub externs: Vec<(usize, u32)>,
    /// The variables that an expression reads through an extern or through `self`, each as a path
    /// such as `alice.Pawn.Health`.
    pub reads: Vec<String>,
}

/// Read-only variables that chunks can use besides their class's.
pub struct Externs {
    /// The program's names, and those of these variables.
    names: Arc<Names>,
    indices: Map<Name, usize>,
    types: Map<Name, Type>,
}

impl Externs {
    /// Takes the name and the class of each variable. Of two with one name, the later counts.
    pub fn new(schema: &Schema, variables: &[(String, ClassId)]) -> Externs {
        let typed = variables.iter().map(|(name, class)| (name.as_str(), Type::Object(*class)));
        Externs::of_any_types(schema, typed)
    }

    /// As [`Externs::new`], for variables that need not be objects, such as a debugger's locals.
    pub fn of_any_types<'n>(
        schema: &Schema,
        variables: impl Iterator<Item = (&'n str, Type)>,
    ) -> Externs {
        let mut names = Names::extending(&schema.names);
        let mut indices = Map::default();
        let mut types = Map::default();
        for (index, (name, ty)) in variables.enumerate() {
            let name = names.intern(name);
            indices.insert(name, index);
            types.insert(name, ty);
        }
        Externs { names: Arc::new(names), indices, types }
    }
}

impl Program {
    /// Compiles `source` as code of `class`, or gives its errors.
    pub fn compile_chunk(
        &self,
        source: &Arc<Source>,
        kind: ChunkKind,
        class: ClassId,
        externs: &Externs,
    ) -> Result<Chunk, Vec<Diagnostic>> {
        let schema = &*self.schema;
        let mut names = Names::extending(&externs.names);
        let mut errors = Vec::new();
        let mut statements = None;
        let mut expression = None;
        if kind == ChunkKind::Statements {
            statements = syntax::parse_statements(source, &mut names, &mut errors);
        } else {
            expression = syntax::parse_expression(source, &mut names, &mut errors);
        }
        errors.retain(Diagnostic::is_error);

        let mut function =
            Function::bare(Name::NONE, Origin::default(), class, FunctionKind::Function);
        let scope = Scope {
            schema,
            names: &names,
            class,
            source,
            unresolved: &Unresolved::default(),
            errors: &mut errors,
            references: &mut References::default(),
        };
        let (mut tree, returns) = if let Some(statements) = &statements {
            (check::step(scope, &function, &externs.types, statements), Type::Void)
        } else if let Some(expression) = &expression {
            let is_expectation = kind == ChunkKind::Expectation;
            check::expression(scope, &function, &externs.types, expression, is_expectation)
        } else {
            (Tree::default(), Type::Void)
        };
        // Only now is it known what the function returns.
        function.returns = returns;
        function.signature_size = schema.width(returns);
        tree.is_faulty |= !errors.is_empty();

        let mut code = emit::function(
            schema,
            &function,
            &tree,
            source,
            CodeStyle::Optimised,
            None,
            &self.survey,
        );
        errors.extend(code.error.take().map(|error| *error));
        if !errors.is_empty() {
            tidy(&mut errors);
            return Err(errors);
        }
        let registers = emit::local_registers(schema, &function, &tree);
        let mut used = Vec::new();
        for (local, register) in tree.locals.iter().zip(registers) {
            if local.role == LocalRole::Extern {
                used.push((externs.indices[&local.name], register));
            }
        }
        let mut reads = Vec::new();
        if let [Statement { action: Action::Return(Some(value)), .. }] = &tree.statements[..] {
            PathFinder { schema, names: &names, tree: &tree }.collect(value, &mut reads);
        }
        Ok(Chunk { code, returns, externs: used, reads })
    }
}

/// Finds the paths of [`Chunk::reads`].
struct PathFinder<'a> {
    schema: &'a Schema,
    names: &'a Names,
    tree: &'a Tree,
}

impl PathFinder<'_> {
    fn collect(&self, value: &TypedExpr, paths: &mut Vec<String>) {
        value.for_each_child(&mut |child| self.collect(child, paths));
        if let Kind::Field(Some(_), _) = value.kind
            && let Some(path) = self.path_of(value)
            && !paths.contains(&path)
        {
            paths.push(path);
        }
    }

    fn path_of(&self, value: &TypedExpr) -> Option<String> {
        match &value.kind {
            Kind::Local(id) => {
                Some(self.names.text(self.tree.locals[id.0 as usize].name).to_owned())
            }
            Kind::Convert(inner) | Kind::Record(inner) => self.path_of(inner),
            Kind::Field(object, field) => {
                let name = self.schema.text(self.schema[*field].name);
                let Some(object) = object else { return Some(name.to_owned()) };
                Some(format!("{}.{name}", self.path_of(object)?))
            }
            _ => None,
        }
    }
}
