//! Gives the constants of compiled code their place in a heap.
//!
//! A string, a name or an asset in a script is compiled before it has an id. Linking makes each one
//! and writes its id into the op, so that loading any constant is just loading a word. The
//! collector does not look into code, so what is linked is pinned and never freed.
//!
//! A deferred function is compiled after the image has been sealed, and so keeps some constants.

use std::sync::Arc;

use super::{Heap, ObjId, ObjectFlags, Str};
use crate::schema::{Bytecode, Constant, Op};
use crate::source::Name;

impl Heap {
    /// Replaces each `Constant` op by a `Word` op. The code is then good for this heap and its
    /// later forks only.
    pub fn link(&mut self, code: &mut Bytecode) {
        let constants = std::mem::take(&mut code.constants);
        for op in Arc::make_mut(&mut code.ops) {
            if let Op::Constant { dst, index } = *op {
                *op = Op::Word { dst, value: self.pin(&constants[index as usize]) };
            }
        }
    }

    /// Links only the constants that a sealed image has already, since it cannot take any more.
    /// The interpreter makes each of the others anew whenever its op runs.
    pub fn link_known(&self, code: &mut Bytecode) {
        for op in Arc::make_mut(&mut code.ops) {
            if let Op::Constant { dst, index } = *op
                && let Some(value) = self.find_constant(&code.constants[index as usize])
            {
                *op = Op::Word { dst, value };
            }
        }
    }

    /// The word that stands for a constant, if that takes nothing new.
    fn find_constant(&self, constant: &Constant) -> Option<u32> {
        match constant {
            Constant::Word(word) => Some(*word),
            Constant::Triple(_) => unreachable!("a triple is loaded word by word"),
            Constant::Class(class) => Some(ObjId::of_class(*class).0),
            Constant::Enum(id) => Some(self.enum_object(*id).0),
            Constant::Name(text) => {
                let name = self.schema.names.find(text)?;
                (!self.schema.names.is_provisional(name)).then_some(name.0)
            }
            Constant::Text(text) => text.is_empty().then_some(Str::default().0),
            Constant::Asset(..) => None,
        }
    }

    /// Makes a constant, and returns the word that stands for it. It can be collected.
    pub fn make_constant(&mut self, constant: &Constant) -> u32 {
        match constant {
            Constant::Text(text) => self.strings.add(text).0,
            Constant::Name(text) => self.names.intern(text).0,
            Constant::Asset(class, path) => self.asset(*class, path).0,
            _ => self.find_constant(constant).expect("every heap has the other kinds"),
        }
    }

    /// Makes a constant for good.
    fn pin(&mut self, constant: &Constant) -> u32 {
        let word = self.make_constant(constant);
        match constant {
            Constant::Text(_) => self.pinned_strings.push(Str(word)),
            // The schema's own names are never collected anyway.
            Constant::Name(_) if word >= self.names.base_len() => {
                self.pinned_names.push(Name(word))
            }
            Constant::Asset(..) => self.header_mut(ObjId(word)).flags |= ObjectFlags::PERMANENT,
            _ => {}
        }
        word
    }
}
