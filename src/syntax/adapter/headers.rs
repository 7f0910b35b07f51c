//! Finds where a declaration starts, and adapts the tokens of its header.
//!
//! The header runs from the keyword to the next `;`, `=` or `{`. A word starts one only at the
//! start of an item or of a line, and only with the right words after it. Inside it nearly every
//! word is plain, so that a variable may be called `State` or `Event`.

use super::statements::statement_keyword;
use super::{Adapter, BraceKind};
use crate::source::Name;
use crate::syntax::Bodies;
use crate::syntax::lexer::{Keyword, Tok, Token};

/// How many words are searched for a keyword. No declaration has this many modifiers.
const MODIFIERS_MAX: usize = 12;

/// The modifiers that may stand inside `array<...>`, where they do nothing.
#[rustfmt::skip]
const ELEMENT_MODIFIERS: [&str; 26] = [
    "automated", "cache", "coerce", "config", "const", "deprecated", "edfindable", "editconst",
    "editconstarray", "editinline", "editinlinenotify", "editinlineuse", "export", "globalconfig",
    "input", "localized", "native", "noexport", "optional", "out", "private", "protected", "public",
    "skip", "transient", "travel",
];

impl Adapter<'_, '_> {
    /// If a declaration starts here, passes on its modifiers and its keyword, and returns true.
    pub(super) fn try_declaration(&mut self) -> bool {
        let starts_item =
            matches!(self.previous(), Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace);
        // After a forgotten `;`, a declaration on a new line still counts.
        let starts_line =
            || self.braces.is_empty() && self.builder.starts_line(self.input[self.at].span);
        let in_list = matches!(
            self.previous(),
            Tok::Comma | Tok::OpenParen | Tok::Keyword(_) | Tok::Modifier(_)
        );
        let may_start = (starts_item && self.header.is_none()) || (!in_list && starts_line());
        if !may_start {
            return false;
        }
        let Some((ahead, keyword)) = self.find_keyword() else {
            return false;
        };
        // A class's modifiers may go on over several lines, and are not those of what follows.
        let is_class_modifier = ahead > 0 && !starts_item && self.header == Some(Keyword::Class);
        if is_class_modifier || self.is_inline(keyword) {
            return false;
        }
        self.begin_declaration(keyword);
        let end = self.at + ahead;
        while self.at < end {
            match self.peek(0) {
                Tok::Word(word) => self.emit(Tok::Modifier(word)),
                // The number in `native(123)` is dropped, with its parentheses.
                _ => self.at += 1,
            }
        }
        self.emit(Tok::Keyword(keyword));
        true
    }

    /// Whether `keyword` declares the type of the `var` being read.
    fn is_inline(&self, keyword: Keyword) -> bool {
        self.header == Some(Keyword::Var)
            && matches!(keyword, Keyword::Enum | Keyword::Struct | Keyword::Class)
    }

    /// Enters the header of a declaration. Any braces in which it cannot stand are closed first, so
    /// that a forgotten `}` does not swallow the rest of the file.
    fn begin_declaration(&mut self, keyword: Keyword) {
        let outermost = self.braces.first().map(|brace| brace.kind);
        let depth = match keyword {
            Keyword::Local | Keyword::Ignores => self.braces.len(),
            // Inside a function these are mistakes of their own, not signs of a missing brace.
            Keyword::Var | Keyword::Enum | Keyword::Struct | Keyword::Const | Keyword::Class => {
                self.braces.len()
            }
            Keyword::State | Keyword::Replication => 0,
            // A function stands at the top level, or directly in a state.
            _ => usize::from(outermost == Some(BraceKind::State)),
        };
        self.close_braces(depth, Some(self.input[self.at].span));
        if self.braces.is_empty() && keyword != Keyword::Local {
            self.starts.push(self.output.len());
            self.open_dos.clear();
        }
        if keyword == Keyword::Postoperator {
            // This changes how the rest of the file is parsed, which a body alone would not show.
            self.bodies = Bodies::Parsed;
        }
        self.header = Some(keyword);
        self.next_brace = match keyword {
            Keyword::Enum => BraceKind::Enum,
            Keyword::Struct => BraceKind::Struct,
            Keyword::State => BraceKind::State,
            Keyword::Replication => BraceKind::Replication,
            _ => BraceKind::Code,
        };
    }

    /// If a declaration starts here, returns how many tokens stand before its keyword, and the
    /// keyword.
    fn find_keyword(&self) -> Option<(usize, Keyword)> {
        let first = match self.peek(0) {
            Tok::Word(Name::CLASS) if self.is_word(1) => Some(Keyword::Class),
            Tok::Word(Name::VAR) if self.is_word(1) || self.peek(1) == Tok::OpenParen => {
                Some(Keyword::Var)
            }
            Tok::Word(Name::LOCAL) if self.is_word(1) => Some(Keyword::Local),
            Tok::Word(Name::CONST) if self.is_word(1) && self.peek(2) == Tok::Assign => {
                Some(Keyword::Const)
            }
            Tok::Word(Name::IGNORES) if self.is_word(1) => Some(Keyword::Ignores),
            Tok::Word(Name::REPLICATION) if self.peek(1) == Tok::OpenBrace => {
                Some(Keyword::Replication)
            }
            Tok::Word(word) if statement_keyword(word).is_some() => return None,
            _ => self.type_keyword(),
        };
        if let Some(keyword) = first {
            return Some((0, keyword));
        }
        let mut ahead = 0;
        for _ in 0..MODIFIERS_MAX {
            let Tok::Word(word) = self.peek(ahead) else { break };
            let named = self.is_word(ahead + 1);
            let parenthesised = self.peek(ahead + 1) == Tok::OpenParen;
            let after_parens =
                self.partner(ahead + 1).filter(|_| parenthesised).map(|close| close + 1);
            let named_after_parens = after_parens.is_some_and(|after| self.is_word(after));
            match word {
                Name::FUNCTION | Name::EVENT if named => return Some((ahead, Keyword::Function)),
                Name::DELEGATE if named => return Some((ahead, Keyword::Delegate)),
                Name::OPERATOR if named_after_parens => return Some((ahead, Keyword::Operator)),
                Name::PREOPERATOR if named => return Some((ahead, Keyword::Preoperator)),
                Name::POSTOPERATOR if named => return Some((ahead, Keyword::Postoperator)),
                Name::STATE if named || named_after_parens => return Some((ahead, Keyword::State)),
                Name::NATIVE => ahead = after_parens.unwrap_or(ahead + 1),
                _ => ahead += 1,
            }
        }
        None
    }

    /// The keyword of the enum or struct whose declaration starts here, if one does.
    fn type_keyword(&self) -> Option<Keyword> {
        match self.peek(0) {
            Tok::Word(Name::ENUM) if self.is_word(1) && self.peek(2) == Tok::OpenBrace => {
                Some(Keyword::Enum)
            }
            Tok::Word(Name::STRUCT)
                if self.is_word(1) && (self.is_word(2) || self.peek(2) == Tok::OpenBrace) =>
            {
                Some(Keyword::Struct)
            }
            _ => None,
        }
    }

    /// Passes on a word of a header. It is plain, unless it starts an inline type or names a
    /// parent.
    pub(super) fn header_word(&mut self, word: Name) {
        let inherits = self.header == Some(Keyword::Class)
            || matches!(self.next_brace, BraceKind::Struct | BraceKind::State);
        match self.type_keyword().filter(|&keyword| self.is_inline(keyword)) {
            Some(keyword) => {
                self.next_brace =
                    if keyword == Keyword::Enum { BraceKind::Enum } else { BraceKind::Struct };
                self.emit(Tok::Keyword(keyword));
            }
            None if inherits && matches!(word, Name::EXTENDS | Name::EXPANDS) => {
                self.emit(Tok::Keyword(Keyword::Extends))
            }
            None if self.previous() == Tok::OpenAngle
                && self.is_word(1)
                && self.is_element_modifier(word) =>
            {
                self.at += 1
            }
            None => self.emit(Tok::Word(word)),
        }
    }

    fn is_element_modifier(&self, word: Name) -> bool {
        ELEMENT_MODIFIERS
            .iter()
            .any(|modifier| modifier.eq_ignore_ascii_case(self.builder.names.text(word)))
    }

    /// In a header, `<` and `>` are brackets, and `>>` is two of them.
    pub(super) fn header_symbol(&mut self, symbol: Name) {
        match symbol {
            Name::LESS => self.emit(Tok::OpenAngle),
            Name::GREATER => self.emit(Tok::CloseAngle),
            Name::SHIFT_RIGHT => {
                self.output.push(Token { kind: Tok::CloseAngle, span: self.input[self.at].span });
                self.emit(Tok::CloseAngle);
            }
            _ => self.emit(Tok::Symbol(symbol)),
        }
    }

    /// Whether the next string is the editor's tooltip, as in `var() int Count "How many";`.
    pub(super) fn is_description(&self) -> bool {
        self.header == Some(Keyword::Var)
            && matches!(self.previous(), Tok::Word(_) | Tok::CloseBracket)
            && matches!(self.peek(1), Tok::Semicolon | Tok::Comma)
    }

    /// Whether the size in `string[32] Text` comes next. Older engines needed it, and UT2004
    /// ignores it.
    pub(super) fn is_string_size(&self) -> bool {
        self.header.is_some()
            && self.previous() == Tok::Word(Name::STRING)
            && matches!(
                (self.peek(1), self.peek(2), self.peek(3)),
                (Tok::Int(_), Tok::CloseBracket, Tok::Word(_))
            )
    }
}
