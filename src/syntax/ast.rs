//! The syntax tree of a class file, as it was written.
//!
//! Names are not resolved, and modifiers are still plain words. Scripts declare their own operators
//! and precedences, so an expression with operators stays a flat [`ExprKind::Run`] until the
//! checker folds it. Code that did not parse is an `Error` node, whose mistake has been reported.

use std::sync::Arc;

use super::defaults::Line;
use crate::source::{Name, Source, Span};

#[derive(Debug)]
pub struct File {
    pub source: Arc<Source>,
    pub decls: Vec<Decl>,
    pub defaults: Vec<Line>,
    /// The words in declarations that did not parse. Any of them may have been declared there, so a
    /// use of one is not reported as unknown.
    pub unparsed_words: Vec<Name>,
    /// Some of the class's text could not be read, so it may declare anything.
    pub is_partial: bool,
    /// The whole text of each declaration, and of each function of a state.
    pub extents: Vec<Span>,
    /// The likely name and the text of each declaration that did not parse.
    pub unparsed: Vec<(Name, Span)>,
}

impl File {
    pub fn class(&self) -> Option<&ClassDecl> {
        self.decls.iter().find_map(|decl| match decl {
            Decl::Class(class) => Some(&**class),
            _ => None,
        })
    }
}

/// What the grammar's one entry point returns.
#[derive(Debug)]
pub enum Parsed {
    Decls(Vec<Decl>),
    Statements(Vec<Stmt>),
    Expression(Expr),
}

#[derive(Clone, Copy, Debug)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

/// `Name`, `Scope.Name` or `Name<Argument>`.
#[derive(Clone, Debug)]
pub struct TypeRef {
    pub scope: Option<Ident>,
    pub name: Ident,
    pub argument: Option<Box<TypeRef>>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Decl {
    Class(Box<ClassDecl>),
    Const(Ident, Box<Expr>),
    Enum(EnumDecl),
    Struct(Box<StructDecl>),
    Var(Box<VarDecl>),
    Function(Box<FunctionDecl>),
    State(Box<StateDecl>),
    Replication(Vec<Replicated>),
}

impl Decl {
    /// Drops statements whose nesting a syntax error has made unreliable.
    pub(super) fn forget_code(&mut self) {
        match self {
            Decl::Function(function) => function.body = vec![Stmt::error(function.name.span)],
            Decl::State(state) => state.code = vec![Stmt::error(state.name.span)],
            _ => {}
        }
    }
}

#[derive(Debug)]
pub struct ClassDecl {
    pub name: Ident,
    pub parent: Option<TypeRef>,
    pub within: Option<Ident>,
    pub modifiers: Vec<Ident>,
    /// Each modifier that has arguments, as `config(User)` does, with the place of its first.
    pub arguments: Vec<(Ident, Span)>,
}

#[derive(Debug)]
pub struct EnumDecl {
    pub name: Ident,
    pub tags: Vec<Ident>,
}

#[derive(Debug)]
pub struct StructDecl {
    pub name: Ident,
    pub modifiers: Vec<Ident>,
    pub parent: Option<TypeRef>,
    pub decls: Vec<Decl>,
}

/// A `var`, a `local` or a parameter.
#[derive(Debug)]
pub struct VarDecl {
    /// Declared with `var()`.
    pub editable: bool,
    pub modifiers: Vec<Ident>,
    pub ty: TypeRef,
    /// The enum or struct that is declared in the place of the type.
    pub inline: Option<Decl>,
    pub names: Vec<Declarator>,
}

/// One name in a declaration of variables, with its size if it is a static array.
#[derive(Debug)]
pub struct Declarator {
    pub name: Ident,
    pub size: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKeyword {
    Function,
    Delegate,
    /// A binary operator, with its precedence.
    Operator(i32),
    Preoperator,
    Postoperator,
}

#[derive(Debug)]
pub struct FunctionDecl {
    pub kind: FunctionKeyword,
    pub modifiers: Vec<Ident>,
    pub returns: Option<TypeRef>,
    pub name: Ident,
    pub params: Vec<VarDecl>,
    pub body: Vec<Stmt>,
}

#[derive(Debug)]
pub struct StateDecl {
    pub modifiers: Vec<Ident>,
    pub name: Ident,
    pub parent: Option<Ident>,
    pub ignores: Vec<Ident>,
    pub functions: Vec<FunctionDecl>,
    pub code: Vec<Stmt>,
}

/// One statement of a replication block.
#[derive(Debug)]
pub struct Replicated {
    pub reliable: bool,
    pub condition: Expr,
    pub names: Vec<Ident>,
}

#[derive(Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    pub(super) depth: u32,
}

impl Stmt {
    pub(super) fn error(span: Span) -> Stmt {
        Stmt { kind: StmtKind::Error, span, depth: 0 }
    }
}

#[derive(Debug)]
pub enum StmtKind {
    Empty,
    /// What a syntax error left behind.
    Error,
    /// The rest of a function's body, which has not been parsed yet. The span is the whole body's,
    /// from its `{` up to its `}`.
    Deferred(Span),
    Local(Box<VarDecl>),
    Block(Vec<Stmt>),
    Expr(Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    /// A chain of `if` and `else if`, **last arm first**, and the final `else`.
    If(Vec<(Expr, Stmt)>, Option<Box<Stmt>>),
    Loop(Box<LoopHead>, Box<Stmt>),
    DoUntil(Box<Stmt>, Box<Expr>),
    Switch(Box<Expr>, Vec<Stmt>),
    Case(Box<Expr>),
    /// Also `default:`.
    Label(Ident),
    Goto(Box<Expr>),
    Return(Option<Box<Expr>>),
    Assert(Box<Expr>),
    Break,
    Continue,
    Stop,
}

#[derive(Debug)]
pub enum LoopHead {
    /// Also `while`, and `do` without `until`.
    For {
        init: Option<Box<Stmt>>,
        test: Option<Expr>,
        step: Option<Box<Stmt>>,
    },
    Foreach(Expr),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    pub(super) depth: u32,
}

#[derive(Debug)]
pub enum ExprKind {
    /// What a syntax error left behind.
    Error,
    Int(i32),
    Float(f32),
    Str(Box<str>),
    Name(Name),
    /// `Type'Path'`: the type, and the span of the path without its quotes.
    Object(Ident, Span),
    /// Also `None`, `Self`, `Super`, `default` and their like.
    Word(Name),
    Member(Box<Expr>, Ident),
    Index(Box<Expr>, Box<Expr>),
    /// An omitted argument is `None`.
    Call(Box<Expr>, Vec<Option<Expr>>),
    /// `class<C>(Value)`.
    ClassCast(Box<TypeRef>, Box<Expr>),
    New(Vec<Option<Expr>>, Box<Expr>),
    Postfix(Box<Expr>, Ident),
    /// Operands and operators in the order written. No two operands are neighbours.
    Run(Vec<Term>),
}

#[derive(Debug)]
pub enum Term {
    Operand(Expr),
    Operator(Ident),
}
