//! Marks the keywords of statements and expressions.
//!
//! Where the grammar would need to look far ahead, the adapter does so instead, and leaves the
//! answer in a token. For example, a `do` without an `until` becomes `Keyword::Forever`.

use super::Adapter;
use crate::source::{Code, Name, Span};
use crate::syntax::lexer::{Keyword, Tok, Token};

impl Adapter<'_, '_> {
    /// Passes on a word that stands outside any header.
    pub(super) fn code_word(&mut self, word: Name) {
        if word == Name::CLASS && self.previous() != Tok::Dot && self.try_class_cast() {
            return;
        }
        let keyword = self.keyword_in_code(word);
        if let Some(keyword) = keyword {
            self.begin_statement(keyword);
        }
        self.emit(keyword.map_or(Tok::Word(word), Tok::Keyword));
    }

    /// The keyword that `word`, the next token, is in this position, if it is one.
    fn keyword_in_code(&self, word: Name) -> Option<Keyword> {
        let next = self.peek(1);
        let starts_statement = matches!(
            self.previous(),
            Tok::Semicolon
                | Tok::OpenBrace
                | Tok::CloseBrace
                | Tok::Colon
                | Tok::CloseParen
                | Tok::Body
                | Tok::Keyword(Keyword::Else | Keyword::Do)
        );
        if self.previous() == Tok::Dot || self.names_a_function(word, starts_statement) {
            return None;
        }
        match word {
            Name::NEW if next == Tok::OpenParen => Some(Keyword::NewWith),
            Name::NEW => Some(Keyword::New),
            Name::SWITCH
                if next == Tok::OpenParen && (starts_statement || self.block_follows()) =>
            {
                Some(Keyword::Switch)
            }
            Name::SWITCH
                if starts_statement && self.is_word(1) && self.previous() != Tok::CloseParen =>
            {
                Some(Keyword::Switch)
            }
            Name::STOP if next == Tok::Semicolon && starts_statement => Some(Keyword::Stop),
            Name::LOCAL if self.is_word(1) => Some(Keyword::Local),
            Name::DO if next == Tok::OpenBrace && !self.until_follows() => Some(Keyword::Forever),
            // A variable may be called `Continue`.
            Name::CONTINUE if !starts_statement || next == Tok::Assign => None,
            _ => statement_keyword(word),
        }
    }

    /// Records what the later tokens of a statement need to know. `keyword` is the next token.
    fn begin_statement(&mut self, keyword: Keyword) {
        match keyword {
            Keyword::Local => self.header = Some(Keyword::Local),
            Keyword::If | Keyword::While | Keyword::For => {
                self.condition_end = self.partner(1).map(|ahead| self.at + ahead);
            }
            Keyword::Do => self.open_dos.push(self.braces.len()),
            Keyword::Until => {
                self.open_dos.pop();
                self.until_end = self.partner(1).map(|ahead| self.at + ahead);
            }
            Keyword::Forever => self.warn_of_do_while(),
            Keyword::Foreach => self.foreach_end = self.find_foreach_end(),
            _ => {}
        }
    }

    /// Inserts an empty statement where an `if`, an `else` or a loop has none before a `}`.
    /// UnrealScript allows that, and it is what remains when an author comments the statement out.
    pub(super) fn supply_missing_statement(&mut self) {
        let follows_condition = self.condition_end.is_some_and(|end| end + 1 == self.at);
        if follows_condition || matches!(self.previous(), Tok::Body | Tok::Keyword(Keyword::Else)) {
            let end = self.input[self.at - 1].span.end;
            self.output.push(Token { kind: Tok::Semicolon, span: Span::new(end, end) });
        }
    }

    /// Whether the next `;` follows `until (...)`, or stands between `}` and `else`. The grammar
    /// would take it for a statement of its own, so it is dropped.
    pub(super) fn is_spare_semicolon(&self) -> bool {
        self.until_end.is_some_and(|end| end + 1 == self.at)
            || (self.previous() == Tok::CloseBrace && self.peek(1) == Tok::Word(Name::ELSE))
    }

    /// Warns of `do { } while (Test);`. It is legal, but it is an endless loop and then an empty
    /// one.
    fn warn_of_do_while(&mut self) {
        let Some(word) = self.partner(1).map(|close| close + 1) else { return };
        let is_empty_loop =
            self.partner(word + 1).is_some_and(|close| self.peek(close + 1) == Tok::Semicolon);
        if self.peek(word) == Tok::Word(Name::WHILE) && is_empty_loop {
            self.builder.error(
                Code::EndlessDo,
                self.input[self.at + word].span,
                "this `while` does not end the `do` loop",
            );
        }
    }

    /// Whether a `{` follows the brackets after the next word.
    fn block_follows(&self) -> bool {
        self.partner(1).is_some_and(|close| self.peek(close + 1) == Tok::OpenBrace)
    }

    /// Whether `until` follows the block after the next word.
    fn until_follows(&self) -> bool {
        self.partner(1).is_some_and(|close| self.peek(close + 1) == Tok::Word(Name::UNTIL))
    }

    /// The index of the `)` that ends the iterator's call: the first that neither `.` nor `[`
    /// follows. Nothing else separates the call from the loop's body, so `Tok::Body` is inserted
    /// there.
    fn find_foreach_end(&self) -> Option<usize> {
        let mut ahead = 1;
        loop {
            match self.peek(ahead) {
                Tok::Word(Name::FOREACH) => return None,
                Tok::Word(_) | Tok::Dot | Tok::NameLiteral(_) => {}
                Tok::OpenBracket => ahead = self.partner(ahead)?,
                Tok::OpenParen => {
                    ahead = self.partner(ahead)?;
                    if !matches!(self.peek(ahead + 1), Tok::Dot | Tok::OpenBracket) {
                        return Some(self.at + ahead);
                    }
                }
                _ => return None,
            }
            ahead += 1;
        }
    }

    /// If `class<C>(Value)` starts here, passes on its type and returns true.
    fn try_class_cast(&mut self) -> bool {
        let path_len = if self.peek(3) == Tok::Dot && self.is_word(4) { 3 } else { 1 };
        let is_cast = self.peek(1) == Tok::Symbol(Name::LESS)
            && self.is_word(2)
            && self.peek(2 + path_len) == Tok::Symbol(Name::GREATER)
            && self.peek(3 + path_len) == Tok::OpenParen;
        if is_cast {
            self.emit(Tok::Keyword(Keyword::ClassCast));
            self.emit(Tok::OpenAngle);
            for _ in 0..path_len {
                self.emit(self.peek(0));
            }
            self.emit(Tok::CloseAngle);
        }
        is_cast
    }
}

/// The keyword that `word` usually is in code. Those that are often names too, such as `switch`
/// and `stop`, are left to [`Adapter::keyword_in_code`].
pub(super) fn statement_keyword(word: Name) -> Option<Keyword> {
    Some(match word {
        Name::IF => Keyword::If,
        Name::ELSE => Keyword::Else,
        Name::FOR => Keyword::For,
        Name::FOREACH => Keyword::Foreach,
        Name::WHILE => Keyword::While,
        Name::DO => Keyword::Do,
        Name::UNTIL => Keyword::Until,
        Name::CASE => Keyword::Case,
        Name::BREAK => Keyword::Break,
        Name::CONTINUE => Keyword::Continue,
        Name::RETURN => Keyword::Return,
        Name::GOTO => Keyword::Goto,
        Name::ASSERT => Keyword::Assert,
        _ => return None,
    })
}
