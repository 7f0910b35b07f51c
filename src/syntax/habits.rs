//! Recognises syntax errors that come from the habits of other languages, and says what to write
//! instead.
//!
//! Each habit is a pattern over the tokens of the statement so far, of which the last is the
//! unexpected one. The first pattern that matches wins. They are tried only after the grammar has
//! failed, so a loose one can give poor advice, but cannot refuse a valid script.

use super::build::Builder;
use super::explain::Mistake;
use super::lexer::{Keyword, Tok};
use crate::source::{Name, Span, did_you_mean};

/// Where the habit shows, what is wrong, and the fix.
pub struct Habit {
    pub span: Span,
    pub message: &'static str,
    pub help: String,
}

/// The keywords of which a stray word may be a misspelling.
const DECLARING_WORDS: [&str; 10] = [
    "class",
    "var",
    "const",
    "enum",
    "struct",
    "function",
    "event",
    "delegate",
    "replication",
    "defaultproperties",
];

/// The habit that explains `mistake`, if there is one.
pub fn recognise(mistake: &Mistake<'_>, builder: &Builder<'_>) -> Option<Habit> {
    let kinds: Vec<Tok> = mistake.statement().iter().map(|token| token.kind).collect();
    if let Some(habit) = stray_word(mistake, &kinds, builder) {
        return Some(habit);
    }
    let (span, message, help) =
        in_declaration(mistake, &kinds).or_else(|| in_code(mistake, &kinds, builder))?;
    Some(Habit { span, message, help: help.to_owned() })
}

/// Explains a word that stands where a declaration should start.
fn stray_word(mistake: &Mistake<'_>, kinds: &[Tok], builder: &Builder<'_>) -> Option<Habit> {
    if !matches!(kinds, [Tok::Word(_)]) || !mistake.expects("var") {
        return None;
    }
    let word = builder.source.slice(mistake.span()).to_ascii_lowercase();
    let help = match word.as_str() {
        "import" | "using" | "package" | "namespace" => {
            "Remove the line: classes see each other without imports, and the folder names the \
             package."
        }
        "const" => "A constant has no type: `const Limit = 3;`.",
        "struct" | "enum" => {
            "Write `struct Name { var int Member; };` or `enum Name { First, Second };`."
        }
        "structdefaultproperties" => {
            "Structs have no defaults: set the members in the class's `defaultproperties`."
        }
        _ if matches!(mistake.ahead(1), Some(Tok::Word(Name::CLASS))) => {
            "A class's modifiers come last: `class Name extends Parent abstract;`."
        }
        _ => {
            "A function starts with `function`, a variable with `var`. If this is a statement, a \
             `}` too many ended its function."
        }
    };
    let misspelt =
        did_you_mean(&word, DECLARING_WORDS).filter(|_| !DECLARING_WORDS.contains(&word.as_str()));
    Some(Habit {
        span: mistake.span(),
        message: "expected a declaration",
        help: misspelt.unwrap_or(help.to_owned()),
    })
}

/// Returns the place, the message and the help for a habit in a declaration's header.
fn in_declaration(
    mistake: &Mistake<'_>,
    kinds: &[Tok],
) -> Option<(Span, &'static str, &'static str)> {
    use Keyword::{Class, Function, Local, Var};
    let in_function = kinds.contains(&Tok::Keyword(Function));
    let (message, help) = match kinds {
        [Tok::Keyword(Var)] => (
            "`var` declares a variable of the class, outside any function or state",
            "Inside a function, write `local int Count;` before the first statement.",
        ),
        [Tok::Keyword(Keyword::If)] if mistake.expects("}") && !mistake.expects("(") => (
            "an `if` cannot stand here",
            "In a replication block, write `reliable if (...)`. Code goes in a function.",
        ),
        [Tok::Keyword(Local)] => {
            ("`local` declares a variable of a function", "For one of the class, write `var`.")
        }
        [Tok::Keyword(Var), .., Tok::Assign] => (
            "a `var` cannot have an initial value",
            "Give it one in the class's `defaultproperties { Name=Value }`.",
        ),
        [Tok::Keyword(Local), .., Tok::Comma] if kinds.contains(&Tok::Assign) => (
            "a `local` cannot have an initial value",
            "Locals start at zero. Assign them after the last `local`.",
        ),
        [Tok::Keyword(Var | Local), .., Tok::OpenBracket, Tok::CloseBracket] => (
            "a static array needs a size",
            "Write `int Name[4]`, or `array<int> Name` for one that grows.",
        ),
        [Tok::Keyword(Var | Local), .., Tok::CloseBracket, Tok::OpenBracket] => {
            ("arrays do not nest", "Put the inner array in a struct, and make an array of those.")
        }
        [Tok::Keyword(Class), Tok::Word(_), Tok::Colon | Tok::OpenParen] => {
            ("a class names its parent with `extends`", "Write `class Name extends Parent;`.")
        }
        [.., Tok::Assign] if mistake.in_enum() => {
            ("a tag cannot be given a value", "Tags count from 0. For other numbers, use `const`.")
        }
        [.., Tok::Assign] if in_function && mistake.expects(")") => (
            "a parameter cannot have a default value",
            "Declare it `optional`: it is then zero when it is left out.",
        ),
        [.., Tok::Symbol(_)] if in_function && mistake.expects(")") => (
            "a parameter is a type and a name",
            "Objects are references already. To let the function change the caller's variable, \
             write `out int Count`.",
        ),
        [.., Tok::CloseParen, Tok::Colon | Tok::Symbol(Name::MINUS)] if in_function => {
            ("the return type comes before the function's name", "Write `function int Name()`.")
        }
        _ => return None,
    };
    Some((mistake.span(), message, help))
}

/// Returns the place, the message and the help for a habit in a statement.
fn in_code(
    mistake: &Mistake<'_>,
    kinds: &[Tok],
    builder: &Builder<'_>,
) -> Option<(Span, &'static str, &'static str)> {
    use Keyword::{Case, Else, For, If, Until, While};
    let statement = mistake.statement();
    let here = mistake.span();
    let back = |steps: usize| statement[statement.len() - 1 - steps].span;
    let is_word = |span: Span, words: &[&str]| {
        words.iter().any(|word| word.eq_ignore_ascii_case(builder.source.slice(span)))
    };
    let question = statement.iter().find(|token| token.kind == Tok::Symbol(Name::QUESTION));
    let before_paren = mistake.before_open_paren();
    let in_for = before_paren == Some(Tok::Keyword(For));
    let first = statement.first()?.span;
    Some(match kinds {
        [.., Tok::Colon] if let Some(question) = question => (
            question.span,
            "UnrealScript has no `a ? b : c`",
            "Use `if` and `else`. To choose between two strings there is also `Eval(a, b, c)`.",
        ),
        _ if is_word(first, &["elseif", "elif", "elsif"]) => {
            (first, "`else if` is two words", "Write `else if (...)`.")
        }
        _ if is_word(first, &["try", "throw"]) => {
            (first, "UnrealScript has no exceptions", "Return a value that says whether it worked.")
        }
        [.., Tok::Word(_), Tok::Word(_), _] if is_word(back(2), &["not"]) => {
            (back(2), "`not` is no operator", "The logical operators are `&&`, `||` and `!`.")
        }
        [Tok::Keyword(For), Tok::OpenParen, Tok::Word(_), Tok::Word(_), Tok::Assign]
        | [Tok::Word(_), Tok::Word(_), Tok::Assign | Tok::Semicolon | Tok::Comma]
            if !builder.starts_line(back(1)) =>
        {
            (
                back(2),
                "a variable is declared with `local` or `var`",
                "Write `local int Count;` at the top of the function, and assign it in a \
                 statement of its own.",
            )
        }
        [.., Tok::Comma] if in_for => (
            here,
            "each part of a `for` is one statement",
            "Move the other statement before the loop, or into its body.",
        ),
        [.., Tok::Colon | Tok::CloseParen] if in_for && mistake.expects(";") => {
            (here, "a `for` has three parts", "Write `for (I = 0; I < Items.Length; I++)`.")
        }
        [.., Tok::Assign] if before_paren.is_some() && mistake.expects(")") => {
            (here, "`=` is a statement, and has no value", "To compare, write `==`.")
        }
        [earlier @ .., Tok::Assign] if mistake.expects(";") && earlier.contains(&Tok::Assign) => (
            here,
            "`=` is a statement, and has no value",
            "Write one assignment for each variable.",
        ),
        [.., Tok::Assign, Tok::OpenBracket | Tok::OpenBrace] => (
            here,
            "there are no array or struct literals in code",
            "Assign one part at a time, or set the whole in `defaultproperties`.",
        ),
        [.., Tok::Keyword(If | While | Until), _] if mistake.expects("(") => {
            (here, "a condition goes in parentheses", "Write `if (A == B)`.")
        }
        [.., Tok::Keyword(While)] if mistake.expects("until") => (
            here,
            "a `do` loop ends with `until`",
            "Write `until (...)`, with the condition that ends the loop.",
        ),
        [Tok::Keyword(Else)] => (
            here,
            "this `else` has no `if`",
            "Look for a `;` straight after the `if (...)`, or for missing braces.",
        ),
        [Tok::Keyword(Case), .., Tok::Comma] => {
            (here, "a `case` has one value", "Write `case 1: case 2:`.")
        }
        [.., Tok::Word(_), Tok::Colon, Tok::Colon] => (
            here,
            "UnrealScript has no `::`",
            "Write `Super.Function()`, or `class'Name'.static.Function()`.",
        ),
        [
            ..,
            Tok::Assign | Tok::Comma | Tok::OpenParen | Tok::Symbol(_),
            Tok::OpenParen,
            Tok::Word(_),
            Tok::CloseParen,
            _,
        ] if matches!(kinds.last(), Some(Tok::Int(_) | Tok::Float(_) | Tok::Str)) => {
            (back(2), "a cast is written like a call", "Write `int(Value)`.")
        }
        [
            ..,
            Tok::Assign | Tok::Comma | Tok::Symbol(_),
            Tok::OpenParen,
            Tok::Word(_),
            Tok::CloseParen,
            Tok::Word(_),
            _,
        ] if !builder.starts_line(back(1)) => {
            (back(3), "a cast is written like a call", "Write `Pawn(Value)`.")
        }
        [.., Tok::Int(_) | Tok::Float(_), Tok::Word(_), _] if back(2).end == back(1).start => (
            back(2).to(back(1)),
            "this is neither a number nor a name",
            "Numbers look like `12`, `0x1F`, `1.5` or `1.0e3`. A name cannot start with a digit.",
        ),
        _ => return None,
    })
}
