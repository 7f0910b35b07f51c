//! Interned words. Two spellings that differ only in ASCII case are one [`Name`], which prints
//! as it was first spelled.
//!
//! The exception is a provisional spelling: that of a word which only the built-in scripts have
//! used so far. It gives way to the first use by the user, in a default, a scenario or at run time,
//! so that what is built in can grow without changing how anybody's names print.

use std::ops::Range;
use std::sync::Arc;

use super::Map;

/// An identifier, an operator symbol, or a value of the script type `name`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub u32);

/// Declares a constant of [`Name`] for each word. The enum only numbers them, in the order in which
/// [`Names::new`] interns them.
macro_rules! predefined_names {
    ($($constant:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum PredefinedName { $($constant,)* }
        impl Name { $(pub const $constant: Name = Name(PredefinedName::$constant as u32);)* }
        const PREDEFINED_SPELLINGS: &[&str] = &[$($text,)*];
    };
}

// Words that the language gives a meaning. `None` is first, so that it is the zero value.
predefined_names! {
    NONE = "None", TRUE = "True", FALSE = "False", SELF = "Self", SUPER = "Super",
    GLOBAL = "Global", DEFAULT = "Default", STATIC = "Static", NEW = "New",
    CLASS = "Class", EXTENDS = "Extends", EXPANDS = "Expands", WITHIN = "Within", VAR = "Var",
    LOCAL = "Local", CONST = "Const", ENUM = "Enum", STRUCT = "Struct", FUNCTION = "Function",
    EVENT = "Event", DELEGATE = "Delegate", OPERATOR = "Operator", PREOPERATOR = "PreOperator",
    POSTOPERATOR = "PostOperator", STATE = "State", IGNORES = "Ignores", NATIVE = "Native",
    REPLICATION = "Replication", RELIABLE = "Reliable", UNRELIABLE = "Unreliable",
    DEFAULT_PROPERTIES = "DefaultProperties", CPP_TEXT = "CppText", CPP_STRUCT = "CppStruct",
    IF = "If", ELSE = "Else", FOR = "For", FOREACH = "ForEach", WHILE = "While", DO = "Do",
    UNTIL = "Until", SWITCH = "Switch", CASE = "Case", BREAK = "Break", CONTINUE = "Continue",
    RETURN = "Return", GOTO = "Goto", STOP = "Stop", ASSERT = "Assert",
    BYTE = "Byte", INT = "Int", FLOAT = "Float", BOOL = "Bool", STRING = "String", NAME = "Name",
    POINTER = "Pointer", ARRAY = "Array", VECT = "Vect", ROT = "Rot", ARRAY_COUNT = "ArrayCount",
    ENUM_COUNT = "EnumCount", LENGTH = "Length", INSERT = "Insert", REMOVE = "Remove",
    OUTER = "Outer", AUTO = "Auto", BEGIN = "Begin",
    LESS = "<", GREATER = ">", SHIFT_RIGHT = ">>", MINUS = "-", PLUS = "+", QUESTION = "?",
    EQUAL = "==", NOT_EQUAL = "!=", LIKE = "~=", NOT = "!", COMPLEMENT = "~",
}

/// A table of names, which may extend a finished table that others share.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// The shared table, which has the names below `base_len`.
    base: Option<Arc<Names>>,
    base_len: u32,
    /// The text of this table's own names, from `base_len` on. It is empty where one was forgotten.
    spellings: Vec<Box<str>>,
    /// The keys are bytes, so that a word which was lowered in a buffer needs no check for UTF-8.
    by_lower_case: Map<Box<[u8]>, Name>,
    /// Forgotten names, whose numbers can be used again.
    vacant: Vec<Name>,
    /// The names whose spelling in the first table is provisional.
    provisional: Range<u32>,
    /// Those of them that were first used through this table, as they were spelled then.
    respelled: Map<Name, Box<str>>,
    bytes: usize,
}

impl Names {
    /// A table that holds the words of the language.
    pub fn new() -> Names {
        let mut names = Names::default();
        for text in PREDEFINED_SPELLINGS {
            names.intern(text);
        }
        names
    }

    /// A table that has all names of `base`, and keeps any new ones to itself.
    pub fn extending(base: &Arc<Names>) -> Names {
        let provisional = base.provisional.start..base.provisional.end.min(base.len());
        Names { base: Some(base.clone()), base_len: base.len(), provisional, ..Names::default() }
    }

    /// Makes the spelling of each name that is added from now on provisional.
    pub fn start_provisional(&mut self) {
        self.provisional = self.len()..u32::MAX;
    }

    /// Whether only the built-in scripts have used `name` so far.
    pub fn is_provisional(&self, name: Name) -> bool {
        self.provisional.contains(&name.0)
            && !self.respelled.contains_key(&name)
            && self.base.as_ref().is_none_or(|base| base.is_provisional(name))
    }

    /// One more than the highest name.
    pub fn len(&self) -> u32 {
        self.base_len + self.spellings.len() as u32
    }

    /// The first name that is this table's own.
    pub fn base_len(&self) -> u32 {
        self.base_len
    }

    /// Roughly how much memory this table's own names take.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The name for `text`, which is added if it is new. This counts as a use, so in an extending
    /// table it replaces a provisional spelling.
    pub fn intern(&mut self, text: &str) -> Name {
        if let Some(name) = self.find(text) {
            if self.base.is_some() && self.is_provisional(name) {
                self.respelled.insert(name, text.into());
            }
            return name;
        }
        let name = match self.vacant.pop() {
            Some(name) => name,
            None => {
                self.spellings.push(Box::default());
                Name(self.len() - 1)
            }
        };
        self.spellings[(name.0 - self.base_len) as usize] = text.into();
        self.bytes += bytes_for(text);
        self.by_lower_case.insert(text.as_bytes().to_ascii_lowercase().into(), name);
        name
    }

    /// The name for `text`, in any letter case, if there is one. The empty text is `None` in
    /// scripts, so it gives [`Name::NONE`].
    pub fn find(&self, text: &str) -> Option<Name> {
        if text.is_empty() {
            return Some(Name::NONE);
        }
        // The lexer asks for every word, so ordinary ones are lowered without allocating.
        let mut buffer = [0; 64];
        match buffer.get_mut(..text.len()) {
            Some(lower) => {
                lower.copy_from_slice(text.as_bytes());
                lower.make_ascii_lowercase();
                self.find_lower_case(lower)
            }
            None => self.find_lower_case(&text.as_bytes().to_ascii_lowercase()),
        }
    }

    fn find_lower_case(&self, lower: &[u8]) -> Option<Name> {
        let inherited = self.base.as_ref().and_then(|base| base.find_lower_case(lower));
        inherited.or_else(|| self.by_lower_case.get(lower).copied())
    }

    pub fn text(&self, name: Name) -> &str {
        if self.provisional.contains(&name.0)
            && let Some(spelling) = self.respelled.get(&name)
        {
            return spelling;
        }
        match &self.base {
            Some(base) if name.0 < self.base_len => base.text(name),
            _ => &self.spellings[(name.0 - self.base_len) as usize],
        }
    }

    /// Forgets those of this table's own names that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(Name) -> bool) {
        for (index, spelling) in self.spellings.iter_mut().enumerate() {
            let name = Name(self.base_len + index as u32);
            if !spelling.is_empty() && !keep(name) {
                self.by_lower_case.remove(spelling.to_ascii_lowercase().as_bytes());
                self.bytes -= bytes_for(spelling);
                *spelling = Box::default();
                self.vacant.push(name);
            }
        }
    }
}

/// Roughly the memory that a name takes: its text as spelled and in lower case, and its entries.
fn bytes_for(spelling: &str) -> usize {
    2 * spelling.len() + 64
}
