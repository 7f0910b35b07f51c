//! Steps and console lines: script that is compiled against a finished program.

use std::sync::Arc;

use super::emit::{self, Style};
use super::references::References;
use super::scope::{Scope, Unresolved};
use super::tree::LocalRole;
use super::{Program, check};
use crate::schema::{Bytecode, ClassId, Function, FunctionKind, Origin, Schema, Type};
use crate::source::{Diagnostic, Map, Name, Names, Source, tidy};
use crate::syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChunkKind {
    Statements,
    /// A bool expression, whose operands are recorded as it runs.
    Expectation,
    /// An expression of any type.
    Expression,
}

/// Runs as a function of an actor. Its code is not linked, so it fits any world of its program.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub code: Bytecode,
    pub returns: Type,
    /// For each outside variable that it uses: its index among those offered, and its register.
    pub externs: Vec<(usize, u32)>,
}

/// Read-only variables that chunks can use besides their class's.
pub struct Externs {
    names: Arc<Names>,
    indices: Map<Name, usize>,
    types: Map<Name, Type>,
}

impl Externs {
    pub fn new(schema: &Schema, variables: &[(String, ClassId)]) -> Externs {
        let mut names = Names::extending(&schema.names);
        let indices: Map<Name, usize> = variables
            .iter()
            .enumerate()
            .map(|(index, (name, _))| (names.intern(name), index))
            .collect();
        let types = indices
            .iter()
            .map(|(&name, &index)| (name, Type::Object(variables[index].1)))
            .collect();
        Externs { names: Arc::new(names), indices, types }
    }
}

impl Program {
    /// Compiles `source` as code of `class`.
    pub fn compile_chunk(
        &self,
        source: &Arc<Source>,
        kind: ChunkKind,
        class: ClassId,
        Externs { names, indices, types }: &Externs,
    ) -> Result<Chunk, Vec<Diagnostic>> {
        let schema = &*self.schema;
        let mut names = Names::extending(names);
        let mut errors = Vec::new();
        let statements = (kind == ChunkKind::Statements)
            .then(|| syntax::parse_statements(source, &mut names, &mut errors))
            .flatten();
        let expression = (kind != ChunkKind::Statements)
            .then(|| syntax::parse_expression(source, &mut names, &mut errors))
            .flatten();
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
        let (mut tree, returns) = match (&statements, &expression) {
            (Some(statements), _) => (check::step(scope, &function, types, statements), Type::Void),
            (_, Some(expression)) => check::expression(
                scope,
                &function,
                types,
                expression,
                kind == ChunkKind::Expectation,
            ),
            _ => (Default::default(), Type::Void),
        };
        (function.returns, function.signature_size) = (returns, schema.width(returns));
        tree.is_faulty |= !errors.is_empty();
        let (code, error) = emit::function(schema, &function, &tree, source, Style::Optimised);
        errors.extend(error);
        if !errors.is_empty() {
            tidy(&mut errors);
            return Err(errors);
        }
        let locals = tree.locals.iter().zip(emit::local_registers(schema, &function, &tree));
        let used = locals.filter(|(local, _)| local.role == LocalRole::Extern);
        Ok(Chunk {
            code,
            returns,
            externs: used.map(|(local, register)| (indices[&local.name], register)).collect(),
        })
    }
}
