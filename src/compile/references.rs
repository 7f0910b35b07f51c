//! Which declaration each use of a name means.
//!
//! The passes resolve names anyway, and note each answer here as they go. Only an editor asks for
//! that, so unless the list has been switched on, noting does nothing.

use crate::schema::{ClassId, EnumId, FieldId, FuncId, Origin, Schema, StateId, StructId, Type};

/// Anything that a script can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declaration {
    Class(ClassId),
    Struct(StructId),
    Enum(EnumId),
    /// A tag of an enum, by its value.
    Tag(EnumId, u8),
    /// A variable of a class, a member of a struct, or a delegate's binding.
    Field(FieldId),
    /// Also an operator.
    Function(FuncId),
    State(StateId),
    Constant(Origin),
    /// Also a parameter.
    Local(Origin),
    Label(Origin),
    /// The array in a size such as `ArrayCount(Slots)`, which may be declared further down and so
    /// have no id yet.
    CountedArray(Origin),
}

impl Declaration {
    /// The declaration that the name of a type stands for. The simple types have none.
    pub fn of_type(schema: &Schema, ty: Type) -> Option<Declaration> {
        match ty {
            Type::Struct(id) => Some(Declaration::Struct(id)),
            Type::Enum(id) => Some(Declaration::Enum(id)),
            _ => schema.class_of_type(ty).map(Declaration::Class),
        }
    }

    /// Where its name stands in its declaration.
    #[cfg(any(feature = "lsp", test))]
    pub fn origin(self, schema: &Schema) -> Origin {
        match self {
            Declaration::Class(id) => schema[id].origin,
            Declaration::Struct(id) => schema[id].origin,
            Declaration::Enum(id) => schema[id].origin,
            Declaration::Tag(id, value) => {
                Origin { span: schema[id].tag_spans[usize::from(value)], ..schema[id].origin }
            }
            Declaration::Field(id) => schema[id].origin,
            Declaration::Function(id) => schema[id].origin,
            Declaration::State(id) => schema[id].origin,
            Declaration::Constant(origin)
            | Declaration::Local(origin)
            | Declaration::Label(origin)
            | Declaration::CountedArray(origin) => origin,
        }
    }
}

/// One use of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub at: Origin,
    pub target: Declaration,
}

/// The uses that have been resolved so far, if anyone wants them.
#[derive(Default)]
pub struct References(Option<Vec<Reference>>);

impl References {
    pub fn new(is_wanted: bool) -> References {
        References(is_wanted.then(Vec::new))
    }

    #[inline]
    pub fn note(&mut self, at: Origin, target: Declaration) {
        if let Some(references) = &mut self.0 {
            references.push(Reference { at, target });
        }
    }

    /// Adds the uses that were noted apart, such as on another thread.
    pub fn append(&mut self, other: References) {
        if let (Some(references), Some(more)) = (&mut self.0, other.0) {
            references.extend(more);
        }
    }

    /// The uses by file and place, each once. The checker looks at some expressions twice, and its
    /// later answer is the one that counts.
    pub fn finish(self) -> Vec<Reference> {
        let mut references = self.0.unwrap_or_default();
        references.reverse();
        references.sort_by_key(|reference| (reference.at.source, reference.at.span.start));
        references.dedup_by_key(|reference| reference.at);
        references
    }
}
