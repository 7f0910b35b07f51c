//! Errors about operators, most of which come from the habits of other languages.

use crate::compile::check::Checker;
use crate::compile::check::overloads::Fixity;
use crate::compile::tree::TypedExpr;
use crate::schema::Type;
use crate::source::{Code, Span};
use crate::syntax::ast::{self, ExprKind, Ident, Term};

impl Checker<'_> {
    /// Reports a `word` that follows the operand at `before`, but is no operator.
    pub fn report_stray_word(&mut self, before: Span, word: Ident) {
        let source = self.scope.source;
        let text = source.slice(word.span);
        let help = match text.to_ascii_lowercase().as_str() {
            "and" | "or" | "not" => "The logical operators are `&&`, `||` and `!`.",
            "mod" => "The remainder is `%`.",
            "in" => "Walk through an array with `for (I = 0; I < Items.Length; I++)`.",
            "is" | "instanceof" | "as" => {
                "Test a class with `Value.IsA('Class')`, and cast with `Class(Value)`."
            }
            _ if source.line(before.end) < source.line(word.span.start) => {
                self.error(Code::Syntax, word.span, "a `;` is missing before this")
                    .note(source, before, "add `;` after this")
                    .help("Every statement and declaration ends in `;`.");
                return;
            }
            _ => {
                "If a new statement starts here, a `;` is missing before it. Otherwise look for a \
                 missing `,` or operator."
            }
        };
        self.error(Code::Syntax, word.span, format!("expected `;` or an operator, found `{text}`"))
            .help(help);
    }

    pub fn report_ambiguous_operator(&mut self, operator: Ident, operands: &[TypedExpr]) {
        let symbol = self.scope.spelling(operator.span);
        let message = format!("several `{symbol}` operators fit {}", self.list_types(operands));
        self.error(Code::NoOperator, operator.span, message)
            .help("Cast an operand, to choose between the overloads.");
    }

    pub fn report_no_operator(&mut self, operator: Ident, fixity: Fixity, operands: &[TypedExpr]) {
        let has_faulty_declaration = self.scope.unresolved.names.contains(&operator.name);
        if has_faulty_declaration && !self.has_operator(operator.name, fixity) {
            return;
        }
        let symbol = self.scope.spelling(operator.span);
        let types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        let help = no_operator_help(symbol, &types).map(str::to_owned);
        let message = format!("there is no `{symbol}` for {}", self.list_types(operands));
        self.error(Code::NoOperator, operator.span, message).suggest(help);
    }

    fn list_types(&self, operands: &[TypedExpr]) -> String {
        let names = operands.iter().map(|operand| format!("`{}`", self.type_name(operand.ty)));
        names.collect::<Vec<_>>().join(" and ")
    }

    /// Whether an operator is a comparison or a logical one. These bind more tightly than `$` and
    /// `@`, which few expect.
    pub fn is_test(&self, operator: Ident) -> bool {
        let symbol = self.scope.spelling(operator.span);
        matches!(symbol, "==" | "!=" | "~=" | "<" | "<=" | ">" | ">=" | "&&" | "||" | "^^")
    }

    /// Gives the error at `index` the advice of [`Checker::join_help`], if there is any.
    pub fn add_join_help(&mut self, index: usize, written: &ast::Expr) {
        let help = self.join_help(written);
        self.scope.errors[index].suggest(help);
    }

    /// `S == "a" $ N` compares first and joins afterwards. If `written` mixes tests with joins in
    /// that way, this gives the advice to write `S == ("a" $ N)`.
    pub(super) fn join_help(&self, written: &ast::Expr) -> Option<String> {
        let ExprKind::Run(terms) = &written.kind else { return None };
        // The run is cut at each test, and the pieces that hold a join are put in parentheses.
        let piece = |span: Span, has_join: bool| {
            let text = self.scope.spelling(span).trim();
            if has_join { format!("({text})") } else { text.to_owned() }
        };
        let mut pieces = Vec::new();
        let mut start = written.span.start;
        let mut piece_has_join = false;
        let mut run_has_join = false;
        for term in terms {
            let Term::Operator(operator) = term else { continue };
            let symbol = self.scope.spelling(operator.span);
            if matches!(symbol, "$" | "@") {
                piece_has_join = true;
                run_has_join = true;
            } else if self.is_test(*operator) {
                pieces.push(piece(Span::new(start, operator.span.start), piece_has_join));
                pieces.push(symbol.to_owned());
                start = operator.span.end;
                piece_has_join = false;
            }
        }
        if pieces.is_empty() || !run_has_join {
            return None;
        }
        pieces.push(piece(Span::new(start, written.span.end), piece_has_join));
        Some(format!("Strings are joined after they are compared. Write `{}`.", pieces.join(" ")))
    }
}

fn no_operator_help(symbol: &str, types: &[Type]) -> Option<&'static str> {
    Some(match (symbol, types) {
        ("+" | "+=", _) if types.contains(&Type::String) => {
            "Strings are joined with `$`, or with `@` for a space between."
        }
        ("++" | "--", [Type::Float]) => "Write `+= 1.0` or `-= 1.0`.",
        ("&" | "|", [Type::Bool, Type::Bool]) => "For bools, write `&&` or `||`.",
        ("&" | "|" | "^", _) if types.contains(&Type::Bool) => {
            "`&`, `|` and `^` bind more loosely than `==`: put them in parentheses."
        }
        ("==" | "!=", [Type::Name, Type::String] | [Type::String, Type::Name]) => {
            "A name has single quotes and a string double ones. `string(Name)` converts."
        }
        ("==" | "!=", [Type::Array(_) | Type::Fixed(..), _]) => {
            "Arrays are compared one element at a time."
        }
        ("==" | "!=", [Type::Name, Type::None]) => "The empty name is `''`.",
        (">", [_]) => "There is no `->` or `<>`: write `.` for a member, and `!=` to compare.",
        ("#", _) => "A comment starts with `//`.",
        ("!" | "&&" | "||", _) if types.iter().any(|ty| ty.is_number()) => {
            "A number is no `bool`: compare it with 0."
        }
        ("&&" | "||", _) if types.iter().any(|ty| ty.is_reference()) => "Write `Value != None`.",
        ("!", [Type::Object(_) | Type::Class(_)]) => "Write `Value == None`.",
        _ => return None,
    })
}
