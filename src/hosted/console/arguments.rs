//! Reads the words of a command as the arguments of its `exec` function, and makes the call.
//!
//! Each parameter takes one word, but a `string` at the end takes all that is left. Parameters for
//! which there is no word are zero, and words for which there is no parameter are ignored.

use super::CommandError;
use super::receivers::ExecFunction;
use super::words::{first_word, unquoted};
use crate::heap::BadLiteral;
use crate::schema::{ClassId, Type};
use crate::source::numbers::leading_int;
use crate::vm::work;
use crate::world::World;

impl World {
    /// The call is like any other, so a replicated function is sent to the other machine. Nothing
    /// is called if a word is no value of its parameter's type.
    pub(super) fn call_exec_function(
        &mut self,
        exec: ExecFunction,
        mut rest: &str,
    ) -> Result<(), CommandError> {
        let schema = self.heap.schema.clone();
        let function = &schema[exec.function];
        let mut frame = vec![0; function.signature_size as usize];
        let mut given = 0;
        for (index, param) in function.params.iter().enumerate() {
            if rest.is_empty() {
                break;
            }
            let takes_all = param.ty == Type::String && index + 1 == function.params.len();
            let (word, after) = if takes_all { (unquoted(rest), "") } else { first_word(rest) };
            let words = &mut frame[param.offset as usize..];
            if let Err(bad) = self.read_typed_value(param.ty, word, function.class, words) {
                let (command, name) = (schema.text(function.name), schema.text(param.name));
                let message = format!("`{command}` cannot take its `{name}`: {}", bad.message);
                return Err(CommandError { message, help: bad.help });
            }
            given |= 1u16.checked_shl(index as u32).unwrap_or(0);
            rest = after;
        }
        self.invoke_with_given(exec.object, exec.function, false, given, |_, words| {
            words.copy_from_slice(&frame)
        });
        Ok(())
    }

    /// Reads a value as a player types it. That is the form of `defaultproperties`, but a string
    /// has no escapes, and a switch or a vector has further spellings.
    pub(super) fn read_typed_value(
        &mut self,
        ty: Type,
        text: &str,
        viewer: ClassId,
        words: &mut [u32],
    ) -> Result<(), BadLiteral> {
        // An actor is looked for among all actors, and a misspelt class among all classes.
        let searched =
            if ty.is_reference() { self.chain_max() + self.schema().classes.len() } else { 0 };
        self.charge_work(work::SLOW_OP * (text.len() + searched));
        let is_one_of = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '-');
        let is_triple = ty == self.schema().vector() || ty == self.schema().rotator();
        match ty {
            Type::String => words[0] = self.heap.strings.add(text).0,
            Type::Bool if is_one_of(["on", "yes"]) => words[0] = 1,
            Type::Bool if is_one_of(["off", "no"]) => words[0] = 0,
            Type::Bool if is_number => words[0] = (leading_int(text) != 0).into(),
            _ if is_triple && is_number => self.heap.cast_from_text(ty, text, words),
            _ => return self.heap.read_literal(ty, text, viewer, words),
        }
        Ok(())
    }
}
