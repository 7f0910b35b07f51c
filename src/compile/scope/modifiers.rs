//! Turns the modifiers of a declaration into flags, by the table for its kind of declaration.

use super::Scope;
use crate::schema::Flags;
use crate::source::Code;
use crate::syntax::ast::Ident;

/// The modifiers that one kind of declaration takes, each with the flags that it sets.
pub type Modifiers = &'static [(&'static str, Flags)];

impl Scope<'_> {
    /// The flags that `words` set. A word that is not `known` is reported as no modifier of `what`,
    /// which is a phrase such as "a function".
    pub fn flags(&mut self, words: &[Ident], known: Modifiers, what: &str) -> Flags {
        let mut flags = Flags::empty();
        for word in words {
            let text = self.spelling(word.span);
            match known.iter().find(|(modifier, _)| modifier.eq_ignore_ascii_case(text)) {
                Some((_, effect)) => flags |= *effect,
                None => {
                    let help = foreign_modifier_help(text).map(str::to_owned).or_else(|| {
                        self.similar(text, known.iter().map(|(modifier, _)| *modifier))
                    });
                    let message = format!("`{text}` is not a modifier of {what}");
                    self.error(Code::UnknownModifier, word.span, message).suggest(help);
                }
            }
        }
        flags
    }
}

/// Help for a modifier that was probably written out of habit from another language.
fn foreign_modifier_help(text: &str) -> Option<&'static str> {
    match text.to_ascii_lowercase().as_str() {
        "ref" | "inout" => Some("A parameter that the function can change is `out`."),
        "virtual" | "override" => {
            Some("Remove it: any function that is not `final` can be overridden.")
        }
        "reliable" | "unreliable" | "server" | "client" => Some(
            "That is Unreal Engine 3. Name the function in a block instead: \
             `replication { reliable if (Role < ROLE_Authority) ToServer; }`, \
             or with `Role == ROLE_Authority` for a call to a client.",
        ),
        "static" => {
            Some("Only functions are static. `default.Name` is one value for the whole class.")
        }
        _ => None,
    }
}
