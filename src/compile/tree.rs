//! The typed tree of one body: every name resolved, operators folded, conversions explicit.

use crate::schema::{Constant, FieldId, FuncId, Type};
use crate::source::{Name, Span};

#[derive(Clone, Default)]
pub struct Tree {
    /// Parameters first.
    pub locals: Vec<Local>,
    pub statements: Vec<Statement>,
    pub label_count: u32,
    /// The labels of state code.
    pub state_labels: Vec<(Name, Label)>,
    /// Part of it rests on something whose error was reported elsewhere.
    pub is_faulty: bool,
    /// It has a `Super(C)` whose `C` is no ancestor.
    pub borrows: bool,
}

#[derive(Clone)]
pub struct Local {
    pub name: Name,
    /// Where its name stands in its declaration. One that the script has not declared has none.
    pub span: Option<Span>,
    pub ty: Type,
    pub role: LocalRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalRole {
    Parameter {
        is_const: bool,
    },
    Variable,
    /// An actor or client of the scenario, which the caller fills in.
    Extern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

#[derive(Clone)]
pub struct Statement {
    pub action: Action,
    /// The statement as it was written. A `for` or a `switch` becomes several, which share it.
    pub span: Span,
}

/// What a statement does.
#[derive(Clone)]
pub enum Action {
    Eval(Expr),
    Assign(Expr, Expr),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    /// Repeats while `test` holds: tested before each round, or after it if `body_first`.
    Loop {
        test: Option<Expr>,
        body_first: bool,
        step: Vec<Statement>,
        body: Vec<Statement>,
        span: Span,
    },
    Foreach {
        items: Expr,
        variable: Expr,
        body: Vec<Statement>,
    },
    /// Goes to the label of the first test that holds, else to `default`, else past the body.
    Switch {
        cases: Vec<(Expr, Label)>,
        default: Option<Label>,
        body: Vec<Statement>,
    },
    Label(Label),
    Goto(Label, Span),
    /// In state code, to a label of any state along the chain.
    GotoName(Expr),
    /// Also `stop`.
    Return(Option<Expr>),
    Assert(Expr),
    Break,
    Continue,
    Latent(Expr),
}

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
    /// The last identifier in it, looking through casts: what a warning calls it.
    pub word: Span,
    /// Evaluating it may assign a local.
    pub writes_locals: bool,
}

#[derive(Clone)]
pub enum Kind {
    Error,
    Const(Constant),
    Zero,
    This,
    Local(LocalId),
    /// Of an object; of `self` if there is none.
    Field(Option<Box<Expr>>, FieldId),
    /// The object that holds the defaults of a class, of an object's class, or of that of `self`.
    Defaults(Option<Box<Expr>>),
    Member(Box<Expr>, FieldId),
    Index(Box<Expr>, Box<Expr>),
    Length(Box<Expr>),
    /// From the operand's type to this expression's.
    Convert(Box<Expr>),
    Arithmetic(Arithmetic, Box<Expr>, Box<Expr>),
    /// The operands have one type, which says how they are compared.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Not(Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// `place op= value`, or a `++` or `--`.
    Update {
        op: Arithmetic,
        place: Box<Expr>,
        value: Box<Expr>,
        gives_old: bool,
    },
    Call(Box<Call>),
    /// The outer, the name and the class.
    New(Box<[Expr; 3]>),
    /// `Insert` or `Remove`, with the array, the index and the count.
    Splice {
        inserts: bool,
        operands: Box<[Expr; 3]>,
    },
    /// A function of an object, or of `self`, as the value of a delegate.
    Binding(Option<Box<Expr>>, Constant),
    /// Its operand, whose value a failed `expect` shows.
    Record(Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    ShrUnsigned,
    Dot,
    Cross,
    Concat,
    ConcatSpaced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

#[derive(Clone)]
pub struct Call {
    /// `self` if there is none. With `Global` or `Super` it is `self` too, which must pass a cast.
    pub object: Option<Expr>,
    pub function: FuncId,
    pub dispatch: Dispatch,
    /// One for each parameter.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Normal,
    Global,
    Super,
}

#[derive(Clone)]
pub enum Argument {
    Omitted,
    Value(Expr),
    /// A variable that is copied in, and back.
    Out(Expr),
}

impl Action {
    pub fn at(self, span: Span) -> Statement {
        Statement { action: self, span }
    }
}

impl Argument {
    pub fn expr(&self) -> Option<&Expr> {
        match self {
            Argument::Omitted => None,
            Argument::Value(expr) | Argument::Out(expr) => Some(expr),
        }
    }
}

impl Expr {
    pub fn new(kind: Kind, ty: Type, span: Span) -> Expr {
        let mut expr = Expr { kind, ty, span, word: span, writes_locals: false };
        let mut writes_locals = match &expr.kind {
            Kind::Update { .. } | Kind::Splice { .. } => true,
            Kind::Call(call) => {
                call.arguments.iter().any(|argument| matches!(argument, Argument::Out(_)))
            }
            _ => false,
        };
        expr.for_each_child(&mut |child| writes_locals |= child.writes_locals);
        if let Kind::Convert(inner)
        | Kind::Index(inner, _)
        | Kind::Defaults(Some(inner))
        | Kind::Record(inner) = &expr.kind
        {
            expr.word = inner.word;
        }
        Expr { writes_locals, ..expr }
    }

    /// The same expression, which warnings call by `word`.
    pub fn called(self, word: Span) -> Expr {
        Expr { word, ..self }
    }

    pub fn word(value: u32, ty: Type, span: Span) -> Expr {
        Expr::new(Kind::Const(Constant::Word(value)), ty, span)
    }

    /// The value of a constant of one word.
    pub fn as_word(&self) -> Option<u32> {
        if let Kind::Const(Constant::Word(word)) = self.kind { Some(word) } else { None }
    }

    /// Whether this is `self`, or its defaults, under the cast that `compile::borrow` adds.
    pub fn is_checked_self(&self) -> bool {
        matches!(&self.kind, Kind::Convert(inner)
            if inner.span == self.span && matches!(inner.kind, Kind::This | Kind::Defaults(None)))
    }

    /// Whether this is the object that holds a class's defaults, with or without that cast.
    pub fn is_defaults(&self) -> bool {
        match &self.kind {
            Kind::Convert(inner) => inner.is_defaults(),
            kind => matches!(kind, Kind::Defaults(_)),
        }
    }

    /// The direct operands, for a pass that rewrites them.
    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            Kind::Error | Kind::Const(_) | Kind::Zero | Kind::This | Kind::Local(_) => Vec::new(),
            Kind::Field(object, _) | Kind::Defaults(object) | Kind::Binding(object, _) => {
                object.as_deref_mut().into_iter().collect()
            }
            Kind::Member(inner, _)
            | Kind::Length(inner)
            | Kind::Convert(inner)
            | Kind::Not(inner)
            | Kind::Record(inner) => vec![inner],
            Kind::Index(a, b)
            | Kind::Arithmetic(_, a, b)
            | Kind::Compare(_, a, b)
            | Kind::And(a, b)
            | Kind::Or(a, b)
            | Kind::Update { place: a, value: b, .. } => vec![a, b],
            Kind::Call(call) => {
                let arguments = call.arguments.iter_mut().filter_map(|argument| match argument {
                    Argument::Omitted => None,
                    Argument::Value(expr) | Argument::Out(expr) => Some(expr),
                });
                call.object.iter_mut().chain(arguments).collect()
            }
            Kind::New(operands) | Kind::Splice { operands, .. } => operands.iter_mut().collect(),
        }
    }

    /// Visits the direct operands, in the order of evaluation.
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match &self.kind {
            Kind::Error | Kind::Const(_) | Kind::Zero | Kind::This | Kind::Local(_) => {}
            Kind::Field(object, _) | Kind::Defaults(object) | Kind::Binding(object, _) => {
                object.iter().for_each(|object| visit(object))
            }
            Kind::Member(inner, _)
            | Kind::Length(inner)
            | Kind::Convert(inner)
            | Kind::Not(inner)
            | Kind::Record(inner) => visit(inner),
            Kind::Index(a, b)
            | Kind::Arithmetic(_, a, b)
            | Kind::Compare(_, a, b)
            | Kind::And(a, b)
            | Kind::Or(a, b)
            | Kind::Update { place: a, value: b, .. } => {
                [a, b].into_iter().for_each(|operand| visit(operand))
            }
            Kind::Call(call) => call
                .object
                .iter()
                .chain(call.arguments.iter().filter_map(Argument::expr))
                .for_each(visit),
            Kind::New(operands) | Kind::Splice { operands, .. } => operands.iter().for_each(visit),
        }
    }
}
