//! Gives a new object its own copies of what it must not share with the defaults of its class.
//!
//! An object starts as a copy of the defaults' words. That is wrong for three kinds of variable,
//! which the schema lists as a class's `unshared` parts. A dynamic array needs storage of its own.
//! A subobject of an `instanced` class is copied for each object. And a delegate that the defaults
//! bind must point at the new object, or at its copy of the subobject.

use smallvec::SmallVec;

use super::{ArrayId, Header, Heap, ObjId, ObjectFlags};
use crate::schema::{ClassId, Flags, Type};

/// How deep `instanced` subobjects are copied. Only a cycle of them goes deeper.
const INSTANCING_DEPTH_MAX: u32 = 8;

/// An object that is being made: a whole new one, or its copy of a subobject.
#[derive(Clone, Copy)]
struct Instancing {
    /// The object whose class declares the subobject. It becomes the copy's `Outer`.
    holder: ObjId,
    /// What `object` is a copy of.
    template: ObjId,
    object: ObjId,
    /// How many subobjects `object` is within.
    depth: u32,
}

impl Heap {
    /// Finishes an object that has just been given the defaults of its class.
    pub(super) fn instance_defaults(&mut self, object: ObjId) {
        self.instance_parts(Instancing {
            holder: object,
            template: ObjId::HOLDER,
            object,
            depth: 0,
        });
    }

    /// Lets `edit` change each unshared part of the object whose words start at `base`. Parts that
    /// are all zero hold nothing, and are skipped. Returns whether there was any other.
    #[inline(never)]
    pub(super) fn edit_unshared_parts(
        &mut self,
        class: ClassId,
        base: usize,
        mut edit: impl FnMut(&mut Heap, Type, &mut [u32]),
    ) -> bool {
        let mut has_edited = false;
        for index in 0..self.schema[class].unshared.len() {
            let (offset, ty) = self.schema[class].unshared[index];
            let range = base + offset as usize..base + (offset + self.schema.width(ty)) as usize;
            if self.words[range.clone()].iter().any(|&word| word != 0) {
                let mut words = SmallVec::<[u32; 8]>::from_slice(&self.words[range.clone()]);
                edit(self, ty, &mut words);
                self.words[range].copy_from_slice(&words);
                has_edited = true;
            }
        }
        has_edited
    }

    /// Binds an object's default delegates, and gives it its own copies of `instanced` subobjects.
    fn instance_parts(&mut self, of: Instancing) {
        let Header { class, base, .. } = *self.header(of.object);
        self.edit_unshared_parts(class, base as usize, |heap, ty, words| {
            heap.instance(ty, words, of)
        });
    }

    /// Does the same for one value, and for all that is in it.
    fn instance(&mut self, ty: Type, words: &mut [u32], of: Instancing) {
        match ty {
            Type::Delegate(_) if words[0] == ObjId::HOLDER.0 => words[0] = of.holder.0,
            Type::Delegate(_) if words[0] == of.template.0 => words[0] = of.object.0,
            Type::Object(_) if of.depth < INSTANCING_DEPTH_MAX => {
                let template = ObjId(words[0]);
                let Header { class, flags, .. } = *self.header(template);
                if flags.contains(ObjectFlags::SUBOBJECT)
                    && self.schema[class].flags.contains(Flags::INSTANCED)
                {
                    words[0] = self.instance_subobject(template, of).0;
                }
            }
            Type::Array(element) if words[0] != 0 => {
                let array = &mut self.arrays[ArrayId(words[0])];
                let len = array.len;
                let mut items = std::mem::take(&mut array.words);
                self.instance(Type::Fixed(element, len), &mut items, of);
                self.arrays[ArrayId(words[0])].words = items;
            }
            Type::Fixed(element, len) if self.schema.is_traced(element.ty()) => {
                for item in
                    words.chunks_mut(self.schema.width(element.ty()) as usize).take(len as usize)
                {
                    self.instance(element.ty(), item, of);
                }
            }
            Type::Struct(id) => {
                for index in 0..self.schema[id].traced.len() {
                    let (offset, ty) = self.schema[id].traced[index];
                    self.instance(ty, &mut words[offset as usize..], of);
                }
            }
            _ => {}
        }
    }

    /// Copies a subobject for the object that is being made, and returns the copy.
    fn instance_subobject(&mut self, template: ObjId, of: Instancing) -> ObjId {
        let copy = self.allocate(self.class_of(template), ObjectFlags::empty());
        self.copy_variables(template, copy);
        let name = self.name_of(template);
        // Its holder is the object whose class declares it.
        let declarer = self.as_class(ObjId(self.field(template, self.schema.core.outer_field)[0]));
        let is_declared_here = declarer.is_some_and(|class| self.is_a(of.object, class));
        let holder = if is_declared_here { of.object } else { of.holder };
        self.set_identity(copy, holder, name);
        self.instance_parts(Instancing { holder, template, object: copy, depth: of.depth + 1 });
        copy
    }
}
