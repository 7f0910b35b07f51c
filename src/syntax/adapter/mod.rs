//! Decides which words are keywords. UnrealScript reserves none, so this goes by position: a
//! word starts a declaration only at the start of an item and with the right words after it,
//! and inside a declaration's header every word is plain.

mod calls;

use super::DEPTH_MAX;
use super::build::Builder;
use super::lexer::{Keyword, Tok, Token};
use crate::source::{Code, Name, Span};

/// More modifiers than any declaration has; bounds the lookahead.
const MODIFIERS_MAX: usize = 12;

/// The modifiers that may stand inside `array<...>`, where they do nothing.
#[rustfmt::skip]
const ELEMENT_MODIFIERS: [&str; 26] = [
    "automated", "cache", "coerce", "config", "const", "deprecated", "edfindable", "editconst", "editconstarray",
    "editinline", "editinlinenotify", "editinlineuse", "export", "globalconfig", "input", "localized", "native",
    "noexport", "optional", "out", "private", "protected", "public", "skip", "transient", "travel",
];

pub struct Adapted {
    pub tokens: Vec<Token>,
    /// Where each top-level declaration starts.
    starts: Vec<usize>,
}

impl Adapted {
    /// The tokens of each declaration, and where the next one starts.
    pub fn declarations(&self) -> impl Iterator<Item = (&[Token], Option<Span>)> {
        let starts = std::iter::once(0).chain(self.starts.iter().copied());
        let ends = self.starts.iter().copied().chain([self.tokens.len()]);
        let ranges = starts.zip(ends).filter(|(start, end)| start < end);
        ranges.map(|(start, end)| {
            (&self.tokens[start..end], self.tokens.get(end).map(|token| token.span))
        })
    }
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Enum,
    Struct,
    State,
    Replication,
    Code,
}

struct Brace {
    scope: Scope,
    span: Span,
    /// The declaration that goes on after the closing brace, as in `var enum E { A } X;`.
    header: Option<Keyword>,
}

struct Adapter<'a, 'b> {
    input: Vec<Token>,
    /// For each opening bracket, the index of its partner; 0 if it has none.
    partners: Vec<u32>,
    at: usize,
    output: Vec<Token>,
    starts: Vec<usize>,
    braces: Vec<Brace>,
    /// The declaration whose header is being read.
    header: Option<Keyword>,
    /// What the next `{` opens.
    opens: Scope,
    /// The index of the `)` that ends the header of a `foreach`.
    foreach_end: Option<usize>,
    /// The index of the `)` that ends the latest `until`.
    until_end: Option<usize>,
    /// The index of the `)` that ends the header of the latest `if`, `while` or `for`.
    condition_end: Option<usize>,
    /// For each `do` that still lacks its `until`, how many braces are open around it.
    open_dos: Vec<usize>,
    builder: &'a mut Builder<'b>,
}

pub fn adapt(input: Vec<Token>, builder: &mut Builder<'_>) -> Adapted {
    let mut input = input;
    let partners = pair_brackets(&mut input, builder);
    let mut adapter = Adapter {
        output: Vec::with_capacity(input.len() + 8),
        input,
        partners,
        at: 0,
        starts: Vec::new(),
        braces: Vec::new(),
        header: None,
        opens: Scope::Code,
        foreach_end: None,
        until_end: None,
        condition_end: None,
        open_dos: Vec::new(),
        builder,
    };
    while adapter.at < adapter.input.len() {
        adapter.token();
    }
    adapter.close_braces(0, None);
    Adapted { tokens: adapter.output, starts: adapter.starts }
}

/// Pairs the brackets, and cuts the tokens off where they nest too deeply.
fn pair_brackets(tokens: &mut Vec<Token>, builder: &mut Builder<'_>) -> Vec<u32> {
    let mut partners = vec![0; tokens.len()];
    let (mut parens, mut braces) = (Vec::new(), Vec::new());
    // Of `array<` and `class<`, since the last `;`.
    let mut angles = 0;
    for (index, token) in tokens.iter().enumerate() {
        let is_angle = |next: &Token| next.kind == Tok::Symbol(Name::LESS);
        let opener = match token.kind {
            Tok::Word(Name::ARRAY | Name::CLASS) if tokens.get(index + 1).is_some_and(is_angle) => {
                angles += 1;
                None
            }
            Tok::Semicolon => {
                angles = 0;
                None
            }
            Tok::OpenParen | Tok::OpenBracket => {
                parens.push(index);
                None
            }
            Tok::OpenBrace => {
                parens.clear();
                braces.push(index);
                None
            }
            Tok::CloseParen | Tok::CloseBracket => parens.pop(),
            Tok::CloseBrace => braces.pop(),
            _ => None,
        };
        if let Some(opener) = opener {
            partners[opener] = index as u32;
        }
        if angles.max(parens.len() + braces.len()) > DEPTH_MAX as usize {
            builder.too_deep(token.span);
            builder.truncated = true;
            builder.note_unparsed(&tokens[index..]);
            tokens.truncate(index);
            break;
        }
    }
    partners
}

impl Adapter<'_, '_> {
    fn peek(&self, ahead: usize) -> Tok {
        self.input.get(self.at + ahead).map_or(Tok::Bad, |token| token.kind)
    }

    fn is_word(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Tok::Word(_))
    }

    /// How far ahead the partner of the bracket `ahead` is.
    fn partner(&self, ahead: usize) -> Option<usize> {
        (*self.partners.get(self.at + ahead)? as usize)
            .checked_sub(self.at + 1)
            .map(|distance| distance + 1)
    }

    fn previous(&self) -> Tok {
        self.output.last().map_or(Tok::Semicolon, |token| token.kind)
    }

    /// Passes the next token on as `kind`.
    fn emit(&mut self, kind: Tok) {
        self.output.push(Token { kind, span: self.input[self.at].span });
        self.at += 1;
    }

    fn token(&mut self) {
        match self.peek(0) {
            Tok::Word(_) if self.declaration() => {}
            Tok::Word(word) if self.header.is_some() => self.header_word(word),
            Tok::Word(word) => self.code_word(word),
            Tok::Symbol(symbol) if self.header.is_some() && self.peek(1) != Tok::OpenParen => {
                self.angle(symbol)
            }
            Tok::Str if self.is_description() => self.at += 1,
            Tok::OpenBracket if self.is_string_size() => self.at += 3,
            Tok::OpenBrace if self.header == Some(Keyword::Class) => self.class_body(),
            Tok::OpenBrace => self.open_brace(),
            Tok::CloseBrace => {
                self.supply_missing_statement();
                self.header = self.braces.pop().and_then(|brace| brace.header);
                self.emit(Tok::CloseBrace);
            }
            Tok::Semicolon if self.is_spare_semicolon() => self.at += 1,
            kind @ (Tok::Semicolon | Tok::Assign) => {
                (self.header, self.opens) = (None, Scope::Code);
                self.emit(kind);
            }
            Tok::CloseParen if self.foreach_end == Some(self.at) => {
                let end = self.input[self.at].span.end;
                self.emit(Tok::CloseParen);
                self.output.push(Token { kind: Tok::Body, span: Span::new(end, end) });
            }
            kind => self.emit(kind),
        }
    }

    /// The statement of an `if`, an `else` or a loop may be left out before a `}`. That is what
    /// remains when an author comments it out.
    fn supply_missing_statement(&mut self) {
        let follows_condition = self.condition_end.is_some_and(|end| end + 1 == self.at);
        if follows_condition || matches!(self.previous(), Tok::Body | Tok::Keyword(Keyword::Else)) {
            let end = self.input[self.at - 1].span.end;
            self.output.push(Token { kind: Tok::Semicolon, span: Span::new(end, end) });
        }
    }

    /// A `;` after `until (...)`, or between `}` and `else`, would count as a statement.
    fn is_spare_semicolon(&self) -> bool {
        self.until_end.is_some_and(|end| end + 1 == self.at)
            || (self.previous() == Tok::CloseBrace && self.peek(1) == Tok::Word(Name::ELSE))
    }

    /// The editor's tooltip in `var() int Count "How many";`.
    fn is_description(&self) -> bool {
        self.header == Some(Keyword::Var)
            && matches!(self.previous(), Tok::Word(_) | Tok::CloseBracket)
            && matches!(self.peek(1), Tok::Semicolon | Tok::Comma)
    }

    /// The size in `string[32] Text`, which older engines needed and UT2004 ignores.
    fn is_string_size(&self) -> bool {
        self.header.is_some()
            && self.previous() == Tok::Word(Name::STRING)
            && matches!(
                (self.peek(1), self.peek(2), self.peek(3)),
                (Tok::Int(_), Tok::CloseBracket, Tok::Word(_))
            )
    }

    /// Reports braces around a class, and reads on as if they were not there.
    fn class_body(&mut self) {
        self.builder
            .error(Code::Syntax, self.input[self.at].span, "a class has no braces around it")
            .help("End the header with `;`. The rest of the file is the class.");
        if let Some(close) = self.partner(0) {
            self.input[self.at + close].kind = Tok::Semicolon;
        }
        self.input[self.at].kind = Tok::Semicolon;
    }

    fn open_brace(&mut self) {
        let scope = std::mem::replace(&mut self.opens, Scope::Code);
        let header = self.header.filter(|_| matches!(scope, Scope::Enum | Scope::Struct));
        self.braces.push(Brace { scope, span: self.input[self.at].span, header });
        self.header = self.header.filter(|_| scope == Scope::Enum);
        self.emit(Tok::OpenBrace);
    }

    /// Closes all braces but the first `depth`, which the user forgot to do before `next`.
    fn close_braces(&mut self, depth: usize, next: Option<Span>) {
        let Some(last) =
            self.output.last().map(|token| token.span).filter(|_| self.braces.len() > depth)
        else {
            return;
        };
        if !self.builder.truncated {
            let (source, opened) = (self.builder.source, self.braces[depth].span);
            self.builder
                .error(Code::Syntax, next.unwrap_or(last), "a `}` is missing")
                .label(if next.is_some() { "a new declaration starts here" } else { "the code ends here" })
                .note(source, opened, "this is still open")
                .help("Close each `{` with a `}`. The one that is missing may belong to a block further in.");
        }
        for _ in self.braces.drain(depth..) {
            self.output.push(Token { kind: Tok::CloseBrace, span: Span::new(last.end, last.end) });
        }
    }

    /// Passes on the modifiers and the keyword of a declaration, if one starts here.
    fn declaration(&mut self) -> bool {
        let starts_item =
            matches!(self.previous(), Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace);
        // After a forgotten `;`, a declaration on a new line still counts.
        let starts_line =
            || self.braces.is_empty() && self.builder.starts_line(self.input[self.at].span);
        let in_list = matches!(
            self.previous(),
            Tok::Comma | Tok::OpenParen | Tok::Keyword(_) | Tok::Modifier(_)
        );
        if !(starts_item && self.header.is_none() || !in_list && starts_line()) {
            return false;
        }
        let Some((ahead, keyword)) = self.find_keyword() else {
            return false;
        };
        if self.header.is_some()
            && (ahead > 0 && !starts_item && self.header == Some(Keyword::Class)
                || self.is_inline(keyword))
        {
            return false;
        }
        self.begin(keyword);
        let end = self.at + ahead;
        while self.at < end {
            match self.peek(0) {
                Tok::Word(word) => self.emit(Tok::Modifier(word)),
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

    fn begin(&mut self, keyword: Keyword) {
        let outermost = self.braces.first().map(|brace| brace.scope);
        let depth = match keyword {
            Keyword::Local => self.braces.len(),
            Keyword::Ignores => self.braces.len(),
            // Inside a function these are mistakes of their own, not signs of a missing brace.
            Keyword::Var | Keyword::Enum | Keyword::Struct | Keyword::Const | Keyword::Class => {
                self.braces.len()
            }
            Keyword::State | Keyword::Replication => 0,
            _ => usize::from(outermost == Some(Scope::State)),
        };
        self.close_braces(depth, Some(self.input[self.at].span));
        if self.braces.is_empty() && keyword != Keyword::Local {
            self.starts.push(self.output.len());
            self.open_dos.clear();
        }
        self.header = Some(keyword);
        self.opens = match keyword {
            Keyword::Enum => Scope::Enum,
            Keyword::Struct => Scope::Struct,
            Keyword::State => Scope::State,
            Keyword::Replication => Scope::Replication,
            _ => Scope::Code,
        };
    }

    /// The keyword of the declaration that starts here, and how far ahead it is.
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
            let (named, parenthesised) =
                (self.is_word(ahead + 1), self.peek(ahead + 1) == Tok::OpenParen);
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

    fn header_word(&mut self, word: Name) {
        let inherits = self.header == Some(Keyword::Class)
            || matches!(self.opens, Scope::Struct | Scope::State);
        match self.type_keyword().filter(|&keyword| self.is_inline(keyword)) {
            Some(keyword) => {
                self.opens = if keyword == Keyword::Enum { Scope::Enum } else { Scope::Struct };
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
    fn angle(&mut self, symbol: Name) {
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

    fn code_word(&mut self, word: Name) {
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
        let keyword = match word {
            _ if self.previous() == Tok::Dot || self.names_a_function(word, starts_statement) => {
                None
            }
            Name::CLASS if self.class_cast() => return,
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
            Name::LOCAL if self.is_word(1) => {
                self.header = Some(Keyword::Local);
                Some(Keyword::Local)
            }
            Name::DO if next == Tok::OpenBrace && !self.until_follows() => Some(Keyword::Forever),
            // A variable may be called `Continue`.
            Name::CONTINUE if !starts_statement || next == Tok::Assign => None,
            _ => statement_keyword(word),
        };
        match keyword {
            Some(Keyword::If | Keyword::While | Keyword::For) => {
                self.condition_end = self.partner(1).map(|ahead| self.at + ahead);
            }
            Some(Keyword::Do) => self.open_dos.push(self.braces.len()),
            Some(Keyword::Until) => {
                self.open_dos.pop();
                self.until_end = self.partner(1).map(|ahead| self.at + ahead);
            }
            Some(Keyword::Forever) => self.warn_of_do_while(),
            Some(Keyword::Foreach) => self.foreach_end = self.find_foreach_end(),
            _ => {}
        }
        self.emit(keyword.map_or(Tok::Word(word), Tok::Keyword));
    }

    /// `do { } while (Test);` is legal, and is two loops.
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

    fn block_follows(&self) -> bool {
        self.partner(1).is_some_and(|close| self.peek(close + 1) == Tok::OpenBrace)
    }

    fn until_follows(&self) -> bool {
        self.partner(1).is_some_and(|close| self.peek(close + 1) == Tok::Word(Name::UNTIL))
    }

    /// The first `)` after `foreach` that neither `.` nor `[` follows.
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

    /// Passes on the type of `class<C>(Value)`, if that starts here.
    fn class_cast(&mut self) -> bool {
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

fn statement_keyword(word: Name) -> Option<Keyword> {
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
