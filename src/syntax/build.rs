//! The grammar's actions: they sort a header's words into their roles, and keep trees shallow.

use std::convert::Infallible;
use std::sync::Arc;

use super::DEPTH_MAX;
use super::ast::*;
use super::lexer::{Tok, Token};
use crate::source::{Code, Diagnostic, Name, Names, Source, Span};

/// A syntax error, and the tokens that the parser skipped to get past it.
pub type Fault = lalrpop_util::ErrorRecovery<u32, Tok, Infallible>;

/// The longest chain of `else if`. Each arm added looks at those before it.
const ARMS_MAX: usize = 2000;

/// How many earlier constants a new one is compared with, so that a huge file stays cheap.
const INNER_CONSTANTS_SEARCHED: usize = 256;

/// The state of one file's parse.
pub struct Builder<'a> {
    pub source: &'a Arc<Source>,
    pub names: &'a mut Names,
    pub errors: &'a mut Vec<Diagnostic>,
    errors_before: usize,
    pub faults: Vec<Fault>,
    /// See [`File::unparsed_words`].
    pub unparsed_words: Vec<Name>,
    /// See [`File::extents`].
    pub extents: Vec<Span>,
    /// See [`File::unparsed`].
    pub unparsed: Vec<(Name, Span)>,
    /// The tokens end early, for a reason that has been reported.
    pub truncated: bool,
    /// The first token after the declaration being parsed.
    pub following: Option<Span>,
    /// Constants declared inside functions and states. They belong to the class.
    pub inner_constants: Vec<(Ident, Expr)>,
    is_too_deep: bool,
    /// The symbols that this file has declared as postoperators.
    postoperators: Vec<Name>,
}

pub enum StateItem {
    Ignores(Vec<Ident>),
    Function(Option<FunctionDecl>),
    Code(Stmt),
}

impl<'a> Builder<'a> {
    pub fn new(
        source: &'a Arc<Source>,
        names: &'a mut Names,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Builder<'a> {
        Builder {
            source,
            names,
            errors_before: errors.len(),
            errors,
            faults: Vec::new(),
            unparsed_words: Vec::new(),
            extents: Vec::new(),
            unparsed: Vec::new(),
            truncated: false,
            following: None,
            inner_constants: Vec::new(),
            is_too_deep: false,
            postoperators: Vec::new(),
        }
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span, message));
        self.errors.last_mut().expect("just pushed")
    }

    /// Runs `parse` over tokens whose mistakes have been reported before.
    pub fn silently<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let errors_before = self.errors.len();
        let parsed = parse(self);
        self.errors.truncate(errors_before);
        parsed
    }

    /// Whether the latest error in this file is on `line`.
    pub fn reported_on(&self, line: u32) -> bool {
        self.errors[self.errors_before..].last().is_some_and(|error| error.line() == line)
    }

    pub fn starts_line(&self, span: Span) -> bool {
        self.source.text[..span.start as usize].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    /// Notes that `tokens` may have declared any of their words.
    pub fn note_unparsed(&mut self, tokens: &[Token]) {
        self.unparsed_words.extend(tokens.iter().filter_map(|token| match token.kind {
            Tok::Word(name) | Tok::Modifier(name) | Tok::Symbol(name) => Some(name),
            _ => None,
        }));
    }

    pub fn too_deep(&mut self, span: Span) {
        if !std::mem::replace(&mut self.is_too_deep, true) {
            let message =
                format!("more than {DEPTH_MAX} brackets, operators or statements are nested here");
            self.error(Code::TooLarge, Span::new(span.start, span.start + 1), message)
                .help("Move some of them into variables or functions of their own.");
        }
    }

    pub fn class(
        &mut self,
        name: Ident,
        parent: Option<TypeRef>,
        mut modifiers: Vec<Ident>,
    ) -> Decl {
        let within = modifiers.iter().position(|word| word.name == Name::WITHIN);
        let within = within
            .filter(|at| at + 1 < modifiers.len())
            .and_then(|at| modifiers.drain(at..at + 2).next_back());
        Decl::Class(Box::new(ClassDecl { name, parent, within, modifiers }))
    }

    pub fn generic(&mut self, name: Ident, mut argument: TypeRef, end: u32) -> TypeRef {
        // `array<class<C>>` is the deepest type there is. One more level is kept, to be refused.
        if let Some(third) = argument.argument.as_mut().and_then(|second| second.argument.as_mut())
        {
            third.argument = None;
        }
        TypeRef {
            scope: None,
            name,
            argument: Some(Box::new(argument)),
            span: Span::new(name.span.start, end),
        }
    }

    fn word(&mut self, item: &TypeRef) -> Ident {
        if item.scope.is_some() || item.argument.is_some() {
            self.error(Code::Syntax, item.span, "expected a single word, found a type")
                .help("A declaration has its modifiers, then one type, then the name.");
        }
        item.name
    }

    fn words(&mut self, row: &[TypeRef]) -> Vec<Ident> {
        row.iter().map(|item| self.word(item)).collect()
    }

    /// `row` is modifiers, a type and the first name.
    pub fn var(
        &mut self,
        editable: bool,
        mut row: Vec<TypeRef>,
        size: Option<Expr>,
        more: Vec<Declarator>,
    ) -> Option<VarDecl> {
        let last = row.pop()?;
        let Some(ty) = row.pop() else {
            self.unparsed_words.push(last.name.name);
            self.unparsed_words.extend(more.iter().map(|declarator| declarator.name.name));
            self.error(Code::Syntax, last.span, "a variable needs a type and a name")
                .label("only one of the two is here")
                .help("Write the type first, as in `int Count`.");
            return None;
        };
        let mut names = more;
        names.insert(0, Declarator { name: self.word(&last), size });
        Some(VarDecl { editable, modifiers: self.words(&row), ty, inline: None, names })
    }

    /// `around` is the `array` of `array<struct S { ... }>`.
    pub fn inline_var(
        &mut self,
        editable: bool,
        row: Vec<TypeRef>,
        around: Option<Ident>,
        inline: Decl,
        names: Vec<Declarator>,
    ) -> Decl {
        let name = match &inline {
            Decl::Enum(declared) => declared.name,
            Decl::Struct(declared) => declared.name,
            _ => unreachable!("the grammar allows only enums and structs in a `var`"),
        };
        let mut ty = TypeRef { scope: None, name, argument: None, span: name.span };
        if let Some(around) = around {
            ty = self.generic(around, ty, around.span.end);
        }
        Decl::Var(Box::new(VarDecl {
            editable,
            modifiers: self.words(&row),
            ty,
            inline: Some(inline),
            names,
        }))
    }

    /// Several functions may each declare the same constant.
    pub fn inner_constant(&mut self, name: Ident, value: Expr) -> StmtKind {
        let text = |value: &Expr| self.source.slice(value.span);
        let mut recent = self.inner_constants.iter().rev().take(INNER_CONSTANTS_SEARCHED);
        if !recent.any(|(known, first)| known.name == name.name && text(first) == text(&value)) {
            self.inner_constants.push((name, value));
        }
        StmtKind::Empty
    }

    pub fn local(
        &mut self,
        row: Vec<TypeRef>,
        size: Option<Expr>,
        more: Vec<Declarator>,
        value: Option<Expr>,
    ) -> StmtKind {
        let Some(var) = self.var(false, row, size, more) else {
            return StmtKind::Error;
        };
        if let (Some(value), Some(last)) = (value, var.names.last()) {
            let name = self.source.slice(last.name.span);
            self.error(Code::Misplaced, value.span, "a `local` cannot have an initial value").help(format!(
                "Locals start at zero. For another value, write `{name} = ...;` after the last `local`."
            ));
        }
        StmtKind::Local(Box::new(var))
    }

    /// `row` is further modifiers, perhaps a return type, and the name unless `symbol` is that.
    pub fn function(
        &mut self,
        mut modifiers: Vec<Ident>,
        kind: FunctionKeyword,
        mut row: Vec<TypeRef>,
        symbol: Option<Ident>,
        params: Vec<Option<VarDecl>>,
        body: Vec<Stmt>,
    ) -> Option<FunctionDecl> {
        let name = match symbol {
            Some(symbol) => symbol,
            None => self.word(&row.pop()?),
        };
        if symbol.is_some() && matches!(kind, FunctionKeyword::Function | FunctionKeyword::Delegate)
        {
            self.error(Code::Syntax, name.span, "a function is named by a word, not a symbol")
                .help("To give a symbol a meaning, declare an `operator`.");
            return None;
        }
        if kind == FunctionKeyword::Postoperator {
            self.postoperators.push(name.name);
        }
        let returns = row.pop_if(|last| !is_function_modifier(self.names.text(last.name.name)));
        modifiers.extend(self.words(&row));
        let Some(params) = params.into_iter().collect() else {
            self.unparsed_words.push(name.name);
            return None;
        };
        Some(FunctionDecl { kind, modifiers, returns, name, params, body })
    }

    pub fn state(
        &mut self,
        modifiers: Vec<Ident>,
        name: Ident,
        parent: Option<Ident>,
        items: Vec<StateItem>,
    ) -> Decl {
        let mut state = StateDecl {
            modifiers,
            name,
            parent,
            ignores: Vec::new(),
            functions: Vec::new(),
            code: Vec::new(),
        };
        for item in items {
            match item {
                StateItem::Ignores(names) => state.ignores.extend(names),
                StateItem::Function(function) => state.functions.extend(function),
                StateItem::Code(Stmt { kind: StmtKind::Empty, .. }) => {}
                StateItem::Code(statement) => state.code.push(statement),
            }
        }
        Decl::State(Box::new(state))
    }

    pub fn replicated(
        &mut self,
        reliability: Ident,
        condition: Expr,
        names: Vec<Ident>,
    ) -> Replicated {
        if !matches!(reliability.name, Name::RELIABLE | Name::UNRELIABLE) {
            self.error(Code::Syntax, reliability.span, "expected `reliable` or `unreliable`")
                .help("Write `reliable if (Role == ROLE_Authority) Variable;`.");
        }
        Replicated { reliable: reliability.name == Name::RELIABLE, condition, names }
    }

    /// Joins `else if` into one node, so that a long chain is not a deep tree.
    pub fn if_else(test: Expr, then: Stmt, otherwise: Stmt) -> StmtKind {
        match otherwise.kind {
            StmtKind::If(mut arms, last) => {
                arms.push((test, then));
                StmtKind::If(arms, last)
            }
            _ => StmtKind::If(vec![(test, then)], Some(Box::new(otherwise))),
        }
    }

    pub fn stmt(&mut self, kind: StmtKind, start: u32, end: u32) -> Stmt {
        let below = match &kind {
            StmtKind::Block(body) | StmtKind::Switch(_, body) => {
                body.iter().map(|inner| inner.depth).max().unwrap_or(0)
            }
            StmtKind::If(arms, last) => arms
                .iter()
                .map(|(_, then)| then)
                .chain(last.as_deref())
                .map(|inner| inner.depth)
                .max()
                .unwrap_or(0),
            StmtKind::Loop(_, body) | StmtKind::DoUntil(body, _) => body.depth,
            _ => 0,
        };
        let span = Span::new(start, end);
        if below >= DEPTH_MAX || matches!(&kind, StmtKind::If(arms, _) if arms.len() > ARMS_MAX) {
            self.too_deep(span);
            return Stmt::error(span);
        }
        Stmt { kind, span, depth: below + 1 }
    }

    pub fn expr(&mut self, kind: ExprKind, start: u32, end: u32) -> Expr {
        let deepest = |arguments: &[Option<Expr>]| {
            arguments.iter().flatten().map(|argument| argument.depth).max().unwrap_or(0)
        };
        let below = match &kind {
            ExprKind::Member(inner, _)
            | ExprKind::ClassCast(_, inner)
            | ExprKind::Postfix(inner, _) => inner.depth,
            ExprKind::Index(base, index) => base.depth.max(index.depth),
            ExprKind::Call(inner, arguments) | ExprKind::New(arguments, inner) => {
                inner.depth.max(deepest(arguments))
            }
            // Folded, each operator may add a level.
            ExprKind::Run(terms) => {
                let (operands, operators) =
                    terms.iter().fold((0, 0), |(deepest, count), term| match term {
                        Term::Operand(operand) => (operand.depth.max(deepest), count),
                        Term::Operator(_) => (deepest, count + 1),
                    });
                operands + operators - 1
            }
            _ => 0,
        };
        let span = Span::new(start, end);
        if below >= DEPTH_MAX {
            self.too_deep(span);
            return Expr { kind: ExprKind::Error, span, depth: 0 };
        }
        Expr { kind, span, depth: below + 1 }
    }

    /// A run that ends in a symbol, which only a postoperator may do.
    pub fn trailing(&mut self, mut terms: Vec<Term>, last: Ident, start: u32) -> Expr {
        if matches!(last.name, Name::NOT | Name::COMPLEMENT | Name::QUESTION)
            || self.postoperators.contains(&last.name)
        {
            terms.push(Term::Operator(last));
            return self.expr(ExprKind::Run(terms), start, last.span.end);
        }
        let source = self.source;
        let symbol = source.slice(last.span);
        if source.text[last.span.end as usize..].starts_with('=') {
            let help = if symbol.ends_with('=') {
                format!("Write `{symbol}`.")
            } else {
                format!("Write `A = A {symbol} B`.")
            };
            self.error(Code::Syntax, last.span, format!("there is no `{symbol}=` operator"))
                .help(help);
        } else {
            self.error(Code::Syntax, last.span, format!("`{symbol}` has nothing on its right"))
                .label("needs a second operand")
                .help("Add the operand, or remove the operator.");
        }
        self.expr(ExprKind::Error, start, last.span.end)
    }

    /// A backslash yields the next character, whatever it is.
    pub fn string(&self, start: u32, end: u32) -> ExprKind {
        let mut characters = self.source.slice(Span::new(start + 1, end - 1)).chars();
        let unescaped = std::iter::from_fn(|| match characters.next()? {
            '\\' => characters.next(),
            character => Some(character),
        });
        ExprKind::Str(unescaped.collect::<String>().into())
    }
}

/// The words that may stand between `function` and its name without being the return type.
fn is_function_modifier(word: &str) -> bool {
    [
        "static",
        "final",
        "singular",
        "private",
        "protected",
        "public",
        "simulated",
        "exec",
        "native",
        "latent",
        "iterator",
        "predicted",
    ]
    .iter()
    .any(|modifier| modifier.eq_ignore_ascii_case(word))
}
