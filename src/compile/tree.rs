//! The typed tree of one body, which the checker makes and which the lints and the emitter read.
//!
//! Nothing in it is left to work out. Names are ids, operators are grouped and have become calls or
//! nodes of their own, and each conversion is a node. The sugar is gone too: `for`, `while` and
//! `do` are one kind of loop, and a `case` is a label and a test.
//!
//! A tree that is not marked as faulty has no [`Kind::Error`] and no [`Type::Error`] in it.

use crate::schema::{Constant, FieldId, FuncId, Type};
use crate::source::{Name, Span};

/// The checked body of a function, of a state's code, of a condition or of a step.
#[derive(Clone, Default)]
pub struct Tree {
    /// The locals by [`LocalId`]. The parameters come first.
    pub locals: Vec<LocalVariable>,
    pub statements: Vec<Statement>,
    /// How many labels there are. They are numbered from zero.
    pub label_count: u32,
    /// In state code, the labels that `goto` and `GotoState` can find by name.
    pub state_labels: Vec<(Name, Label)>,
    /// It has an error, or uses a declaration that has one, and so cannot be emitted.
    pub is_faulty: bool,
    /// It has a `Super(C)` whose `C` is no ancestor, which `compile::borrow` must make safe.
    pub borrows: bool,
}

/// A variable that lives in the function's registers.
#[derive(Clone)]
pub struct LocalVariable {
    pub name: Name,
    /// Where its name stands in its declaration. One that the script has not declared has none.
    pub span: Option<Span>,
    pub ty: Type,
    pub role: LocalRole,
}

/// Where a local gets its first value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocalRole {
    Parameter {
        is_const: bool,
    },
    /// One that starts as zero: a `local`, or the hidden value of a `switch`.
    Variable,
    /// An actor or client of the scenario, which the caller fills in.
    Extern,
}

/// An index into [`Tree::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalId(pub u32);

/// A place in a body that can be jumped to.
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
    /// Evaluates an expression and drops its value.
    Eval(TypedExpr),
    /// Assigns the second expression to the first.
    Assign(TypedExpr, TypedExpr),
    /// Runs the statements of the first test that holds, or else the last list.
    If(Vec<(TypedExpr, Vec<Statement>)>, Vec<Statement>),
    /// Repeats while `test` holds: tested before each round, or after it if `body_first`.
    Loop {
        test: Option<TypedExpr>,
        body_first: bool,
        step: Vec<Statement>,
        body: Vec<Statement>,
        span: Span,
    },
    /// Calls an iterator for its list of `items`, and runs the body with each in `variable`.
    Foreach {
        items: TypedExpr,
        variable: TypedExpr,
        body: Vec<Statement>,
    },
    /// Goes to the label of the first test that holds, else to `default`, else past the body.
    Switch {
        cases: Vec<(TypedExpr, Label)>,
        default: Option<Label>,
        body: Vec<Statement>,
    },
    Label(Label),
    Goto(Label, Span),
    /// A `goto` in state code, which finds its label by name in the state or in a parent of it.
    GotoName(TypedExpr),
    /// A `return`, or in state code a `stop`.
    Return(Option<TypedExpr>),
    Assert(TypedExpr),
    Break,
    Continue,
    /// Calls a latent function, and suspends the state code if that begins a wait.
    Latent(TypedExpr),
}

/// An expression with its type.
#[derive(Clone)]
pub struct TypedExpr {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
    /// The word by which a run-time warning names it. That is its last identifier, leaving casts
    /// and indices aside: `Items` for `Owner.Items[2]`.
    pub word: Span,
    /// Evaluating it may assign a local. The emitter then cannot leave an earlier operand in a
    /// local's own register.
    pub writes_locals: bool,
}

/// What an expression computes.
#[derive(Clone)]
pub enum Kind {
    /// Stands for an expression whose error has been reported.
    Error,
    Const(Constant),
    /// The zero value of the expression's type, however wide that is.
    Zero,
    This,
    Local(LocalId),
    /// A variable of an object, or of `self` if none is given.
    Field(Option<Box<TypedExpr>>, FieldId),
    /// The object that holds the defaults of a class, of an object's class, or of that of `self`.
    Defaults(Option<Box<TypedExpr>>),
    /// A member of a struct.
    Member(Box<TypedExpr>, FieldId),
    /// An element of a static or a dynamic array.
    Index(Box<TypedExpr>, Box<TypedExpr>),
    /// The length of a dynamic array.
    Length(Box<TypedExpr>),
    /// Converts from the operand's type to this expression's. An implicit conversion has the same
    /// span as its operand.
    Convert(Box<TypedExpr>),
    Arithmetic(Arithmetic, Box<TypedExpr>, Box<TypedExpr>),
    /// The operands have one type, which says how they are compared.
    Compare(Comparison, Box<TypedExpr>, Box<TypedExpr>),
    Not(Box<TypedExpr>),
    And(Box<TypedExpr>, Box<TypedExpr>),
    Or(Box<TypedExpr>, Box<TypedExpr>),
    /// `place op= value`, or a `++` or `--`.
    Update {
        op: Arithmetic,
        place: Box<TypedExpr>,
        value: Box<TypedExpr>,
        gives_old: bool,
    },
    Call(Box<Call>),
    /// A `new`, with the outer, the name and the class.
    New(Box<[TypedExpr; 3]>),
    /// `Insert` or `Remove`, with the array, the index and the count.
    Splice {
        inserts: bool,
        operands: Box<[TypedExpr; 3]>,
    },
    /// A function of an object, or of `self`, as the value of a delegate.
    Binding(Option<Box<TypedExpr>>, Constant),
    /// Gives the value of its operand, and keeps it for the report of a failed `expect`.
    Record(Box<TypedExpr>),
}

/// A binary operation that has ops of its own. The types of the operands say which op.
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
    /// `$`.
    Concat,
    /// `@`, which puts a space between the strings.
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

/// A call of a function, or of an operator that has no op of its own.
#[derive(Clone)]
pub struct Call {
    /// The object that it is called on, or `self` if there is none. A `Global` or `Super` call is
    /// always on `self`, and has an object only where `compile::borrow` has added a cast of `self`.
    pub object: Option<TypedExpr>,
    pub function: FuncId,
    pub dispatch: Dispatch,
    /// There is one for each parameter.
    pub arguments: Vec<Argument>,
}

/// How a call finds the function that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    /// It runs the override in the object's current state, or else in its class.
    Normal,
    /// It runs the override in the object's class, whatever the state.
    Global,
    /// It runs the very function that the call names.
    Super,
}

/// What a call passes for one parameter.
#[derive(Clone)]
pub enum Argument {
    Omitted,
    Value(TypedExpr),
    /// A variable that is copied in before the call, and copied back after it.
    Out(TypedExpr),
}

impl Action {
    pub fn at(self, span: Span) -> Statement {
        Statement { action: self, span }
    }
}

impl Call {
    /// The expressions of the arguments that are given, from left to right.
    pub fn values(&self) -> impl Iterator<Item = &TypedExpr> {
        self.arguments.iter().filter_map(Argument::expr)
    }

    /// Whether any argument is copied back after the call.
    pub fn has_out_arguments(&self) -> bool {
        self.arguments.iter().any(|argument| matches!(argument, Argument::Out(_)))
    }
}

impl Argument {
    pub fn expr(&self) -> Option<&TypedExpr> {
        match self {
            Argument::Omitted => None,
            Argument::Value(expr) | Argument::Out(expr) => Some(expr),
        }
    }
}

impl TypedExpr {
    /// Makes a node, and works out its `word` and `writes_locals` from its operands.
    pub fn new(kind: Kind, ty: Type, span: Span) -> TypedExpr {
        let assigns = match &kind {
            Kind::Update { .. } | Kind::Splice { .. } => true,
            Kind::Call(call) => call.has_out_arguments(),
            _ => false,
        };
        let mut expr = TypedExpr { kind, ty, span, word: span, writes_locals: false };
        expr.writes_locals = assigns || expr.any_child(|child| child.writes_locals);
        if let Kind::Convert(inner)
        | Kind::Index(inner, _)
        | Kind::Defaults(Some(inner))
        | Kind::Record(inner) = &expr.kind
        {
            expr.word = inner.word;
        }
        expr
    }

    /// Gives the same expression, which warnings will name by the text at `word`.
    pub fn with_word(self, word: Span) -> TypedExpr {
        TypedExpr { word, ..self }
    }

    /// Makes a constant that takes one 32-bit word.
    pub fn word(value: u32, ty: Type, span: Span) -> TypedExpr {
        TypedExpr::new(Kind::Const(Constant::Word(value)), ty, span)
    }

    /// The value of a constant of one word.
    pub fn as_word(&self) -> Option<u32> {
        if let Kind::Const(Constant::Word(word)) = self.kind { Some(word) } else { None }
    }

    /// The operand of a conversion, or of several in a row. Anything else is given as it is.
    pub fn without_casts(&self) -> &TypedExpr {
        let mut value = self;
        while let Kind::Convert(inner) = &value.kind {
            value = inner;
        }
        value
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
    pub fn children_mut(&mut self) -> Vec<&mut TypedExpr> {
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

    /// Whether `test` holds for any direct operand.
    pub fn any_child(&self, test: impl Fn(&TypedExpr) -> bool) -> bool {
        let mut found = false;
        self.for_each_child(&mut |child| found = found || test(child));
        found
    }

    /// Visits the direct operands, in the order of evaluation.
    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a TypedExpr)) {
        match &self.kind {
            Kind::Error | Kind::Const(_) | Kind::Zero | Kind::This | Kind::Local(_) => {}
            Kind::Field(object, _) | Kind::Defaults(object) | Kind::Binding(object, _) => {
                if let Some(object) = object {
                    visit(object);
                }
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
                visit(a);
                visit(b);
            }
            Kind::Call(call) => {
                for operand in call.object.iter().chain(call.values()) {
                    visit(operand);
                }
            }
            Kind::New(operands) | Kind::Splice { operands, .. } => {
                for operand in operands.iter() {
                    visit(operand);
                }
            }
        }
    }
}
