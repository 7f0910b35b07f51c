//! The grammar's actions, which build the tree, and the state that all stages of a parse share.
//!
//! The grammar reads a header as a `row` of words and types, since only their positions tell
//! modifiers, type and name apart. The actions here sort a row into those roles.
//!
//! Invariant: each statement and expression knows its depth, and one that would be deeper than
//! `DEPTH_MAX` is replaced by an error node. So later passes can recurse without checking.

use std::convert::Infallible;
use std::sync::Arc;

use super::DEPTH_MAX;
use super::ast::*;
use super::lexer::{Tok, Token};
use crate::source::{Code, Diagnostic, Name, Names, Source, Span};

/// A syntax error, and the tokens that the parser skipped to get past it.
pub type SyntaxError = lalrpop_util::ErrorRecovery<u32, Tok, Infallible>;

/// The longest chain of `else if`. Adding an arm scans the others, so the cost is quadratic.
const ARMS_MAX: usize = 2000;

/// How many earlier constants a new one is compared with, so that a huge file stays cheap.
const INNER_CONSTANTS_SEARCHED: usize = 256;

/// The state of one file's parse.
pub struct Builder<'a> {
    pub source: &'a Arc<Source>,
    pub names: &'a mut Names,
    pub errors: &'a mut Vec<Diagnostic>,
    /// How many of `errors` were there before this parse began.
    errors_before: usize,
    /// The errors that the grammar has recovered from, and that are yet to be reported.
    pub syntax_errors: Vec<SyntaxError>,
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
    /// Whether too deep a nesting has been reported.
    is_too_deep: bool,
    /// The symbols that this file has declared as postoperators.
    postoperators: Vec<Name>,
}

/// Something that stands directly in a state's braces.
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
            syntax_errors: Vec::new(),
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

    /// Runs `parse` and discards its diagnostics. This is for tokens whose mistakes have been
    /// reported.
    pub fn silently<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let errors_before = self.errors.len();
        let parsed = parse(self);
        self.errors.truncate(errors_before);
        parsed
    }

    pub fn has_reported_error(&self) -> bool {
        self.errors[self.errors_before..].iter().any(Diagnostic::is_error)
    }

    /// Whether the latest error in this file is on `line`.
    pub fn reported_on(&self, line: u32) -> bool {
        self.errors[self.errors_before..].last().is_some_and(|error| error.line() == line)
    }

    /// Whether only indentation stands between a line break and `span`.
    pub fn starts_line(&self, span: Span) -> bool {
        self.source.text[..span.start as usize].trim_end_matches([' ', '\t']).ends_with('\n')
    }

    /// Notes that `tokens` did not parse, and may have declared any of their words. The checker
    /// then does not report those words as unknown.
    pub fn note_unparsed(&mut self, tokens: &[Token]) {
        self.unparsed_words.extend(tokens.iter().filter_map(|token| match token.kind {
            Tok::Word(name) | Tok::Modifier(name) | Tok::Symbol(name) => Some(name),
            _ => None,
        }));
    }

    /// Reports too deep a nesting, at most once in a file.
    pub fn too_deep(&mut self, span: Span) {
        if !self.is_too_deep {
            self.is_too_deep = true;
            let message =
                format!("more than {DEPTH_MAX} brackets, operators or statements are nested here");
            self.error(Code::TooLarge, Span::new(span.start, span.start + 1), message)
                .help("Move some of them into variables or functions of their own.");
        }
    }

    /// Builds a class header. `written` has each modifier with any arguments. `within Outer`
    /// arrives as two of those, and is taken out.
    pub fn class(
        &mut self,
        name: Ident,
        parent: Option<TypeRef>,
        written: Vec<(Ident, Option<Vec<Option<Expr>>>)>,
    ) -> Decl {
        let mut modifiers = Vec::new();
        let mut arguments = Vec::new();
        for (modifier, given) in written {
            modifiers.push(modifier);
            if let Some([Some(first), ..]) = given.as_deref() {
                arguments.push((modifier, first.span));
            }
        }
        let mut within = None;
        if let Some(at) = modifiers.iter().position(|word| word.name == Name::WITHIN)
            && at + 1 < modifiers.len()
        {
            within = Some(modifiers[at + 1]);
            modifiers.drain(at..at + 2);
        }
        Decl::Class(Box::new(ClassDecl { name, parent, within, modifiers, arguments }))
    }

    /// Builds the type `name<argument>`, which ends at the offset `end`.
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

    /// Takes an item of a row as a modifier or a name, which must be a single word.
    fn word(&mut self, item: &TypeRef) -> Ident {
        if item.scope.is_some() || item.argument.is_some() {
            self.error(Code::Syntax, item.span, "expected a single word, found a type")
                .help("A declaration has its modifiers, then one type, then the name.");
        }
        item.name
    }

    fn words(&mut self, row: &[TypeRef]) -> Vec<Ident> {
        let mut words = Vec::with_capacity(row.len());
        for item in row {
            words.push(self.word(item));
        }
        words
    }

    /// Builds a `var`, a `local` or a parameter. `row` has the modifiers, the type and the first
    /// name. `size` is the array size of that name, and `more` has the names after it.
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

    /// Builds a `var` whose type, `inline`, is declared in place. `row` has only modifiers, and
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

    /// Moves a constant out of a function or a state into the class. Several functions may each
    /// declare the same constant, so an exact repetition is dropped.
    pub fn inner_constant(&mut self, name: Ident, value: Expr) -> StmtKind {
        let text = |value: &Expr| self.source.slice(value.span);
        let mut recent = self.inner_constants.iter().rev().take(INNER_CONSTANTS_SEARCHED);
        if !recent.any(|(known, first)| known.name == name.name && text(first) == text(&value)) {
            self.inner_constants.push((name, value));
        }
        StmtKind::Empty
    }

    /// Builds a `local`. The grammar accepts an initial `value` only so that it can be refused with
    /// advice.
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
            let help = format!(
                "Locals start at zero. For another value, write `{name} = ...;` after the last \
                 `local`."
            );
            self.error(Code::Misplaced, value.span, "a `local` cannot have an initial value")
                .help(help);
        }
        StmtKind::Local(Box::new(var))
    }

    /// Builds a function. `modifiers` stood before the keyword. `row` has any further modifiers,
    /// perhaps a return type, and then the name, unless the name is an operator `symbol`.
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

    /// Builds a statement, or an error node if it would be too deep.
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

    /// Builds an expression, or an error node if it would be too deep.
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
            // When the checker folds the run into a tree, each operator may add a level.
            ExprKind::Run(terms) => {
                let mut deepest_operand = 0;
                let mut operators = 0;
                for term in terms {
                    match term {
                        Term::Operand(operand) => {
                            deepest_operand = deepest_operand.max(operand.depth)
                        }
                        Term::Operator(_) => operators += 1,
                    }
                }
                deepest_operand + operators - 1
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

    /// Builds a run of terms that ends in the symbol `last`. Unless that can be a postoperator, its
    /// right operand is missing, which is reported.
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

    /// Builds a string from its literal. A backslash escapes the next character, whatever it is, so
    /// `\n` is the letter n.
    pub fn string(&self, start: u32, end: u32) -> ExprKind {
        let mut characters = self.source.slice(Span::new(start + 1, end - 1)).chars();
        let mut text = String::new();
        while let Some(character) = characters.next() {
            if character == '\\' {
                text.extend(characters.next());
            } else {
                text.push(character);
            }
        }
        ExprKind::Str(text.into())
    }
}

/// Whether `word` may stand between `function` and its name without being the return type.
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
