//! Gives the constants of compiled code their place in a heap.
//!
//! A string, a name or an asset in a script is compiled before it has an id. Linking makes each one
//! and writes its id into the op, so that loading any constant is just loading a word. The
//! collector does not look into code, so what is linked is pinned and never freed.

use super::{Heap, ObjId, ObjectFlags};
use crate::schema::{Bytecode, Constant, Op};

impl Heap {
    /// Replaces each `Constant` op by a `Word` op. The code is then good for this heap and its
    /// later forks only.
    pub fn link(&mut self, code: &mut Bytecode) {
        let constants = std::mem::take(&mut code.constants);
        for op in &mut code.ops {
            if let Op::Constant { dst, index } = *op {
                *op = Op::Word { dst, value: self.pin(&constants[index as usize]) };
            }
        }
    }

    /// Makes a constant for good, and returns the word that stands for it.
    fn pin(&mut self, constant: &Constant) -> u32 {
        match constant {
            Constant::Word(word) => *word,
            Constant::Triple(_) => unreachable!("a triple is loaded word by word"),
            Constant::Text(text) => {
                let string = self.strings.add(text);
                self.pinned_strings.push(string);
                string.0
            }
            Constant::Name(text) => {
                let name = self.names.intern(text);
                // The schema's own names are never collected anyway.
                if name.0 >= self.names.base_len() {
                    self.pinned_names.push(name);
                }
                name.0
            }
            Constant::Class(class) => ObjId::of_class(*class).0,
            Constant::Enum(id) => self.enum_object(*id).0,
            Constant::Asset(class, path) => {
                let asset = self.asset(*class, path);
                self.header_mut(asset).flags |= ObjectFlags::PERMANENT;
                asset.0
            }
        }
    }
}
