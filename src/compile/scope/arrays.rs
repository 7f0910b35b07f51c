//! Makes array types, and works out the size of a static array.
//!
//! A size is needed while variables are laid out, before any code can run. So it is not evaluated,
//! but must have one of four forms: a number, a `const`, `ArrayCount(Other)` or `Enum.EnumCount`.

use super::Scope;
use crate::compile::references::Declaration;
use crate::schema::{Constant, Element, Member, Origin, Type};
use crate::source::{Code, Name, Span};
use crate::syntax::ast::{Expr, ExprKind, Ident};

/// The most elements in a static array. UT2004's largest has 2,048.
const FIXED_LEN_MAX: u32 = 65_535;

impl<'a> Scope<'a> {
    /// The array type that `make` builds from `item`, or the error type if that is no element.
    pub(super) fn array_of(
        &mut self,
        item: Type,
        span: Span,
        make: impl FnOnce(Element) -> Type,
    ) -> Type {
        if item != Type::Error && item.element().is_none() {
            self.error(Code::BadArray, span, "arrays do not nest")
                .help("Put the inner array in a struct, and make an array of those.");
        }
        item.element().map_or(Type::Error, make)
    }

    /// The type of a variable that is declared as `item Name[size]`, or just as `item Name`.
    ///
    /// `count_of` answers `ArrayCount(Other)` in the size. The caller supplies it, because only
    /// the caller knows which locals or sibling variables `Other` may mean.
    pub fn sized(
        &mut self,
        item: Type,
        name: Ident,
        size: Option<&Expr>,
        count_of: &dyn Fn(&mut Self, Ident) -> Option<u32>,
    ) -> Type {
        let Some(size) = size else { return item };
        let Some(len) = self.array_len(size, count_of) else { return Type::Error };
        // The size wins: `array<int> A[4]` is four ints.
        let item = item.item();
        if item == Type::Bool {
            self.error(Code::BadArray, name.span, "a static array cannot hold `bool`")
                .help("Use `byte`, or a dynamic `array<bool>`.");
            return Type::Error;
        }
        self.array_of(item, name.span, |element| Type::Fixed(element, len))
    }

    /// The number of elements that `size` stands for. `None` means that an error has been reported,
    /// here or earlier.
    pub fn array_len(
        &mut self,
        size: &Expr,
        count_of: &dyn Fn(&mut Self, Ident) -> Option<u32>,
    ) -> Option<u32> {
        let word = |expr: &Expr| match expr.kind {
            ExprKind::Word(name) => Some(Ident { name, span: expr.span }),
            _ => None,
        };
        let len = match &size.kind {
            ExprKind::Error => return None,
            ExprKind::Word(name)
                if self.unresolved.names.contains(name) && self.find_const(*name).is_none() =>
            {
                return None;
            }
            ExprKind::Int(len) => Some(*len as u32),
            ExprKind::Float(len) => whole_number(*len),
            ExprKind::Word(name) if let Some((value, ty, origin)) = self.find_const(*name) => {
                self.refer(size.span, Declaration::Constant(origin));
                match (value, ty) {
                    (Constant::Word(len), Type::Int) => Some(*len),
                    (Constant::Word(bits), Type::Float) => whole_number(f32::from_bits(*bits)),
                    _ => None,
                }
            }
            ExprKind::Call(callee, arguments)
                if matches!(callee.kind, ExprKind::Word(Name::ARRAY_COUNT)) =>
            {
                match &arguments[..] {
                    [Some(array)] => word(array).and_then(|name| count_of(self, name)),
                    _ => None,
                }
            }
            ExprKind::Member(base, Ident { name: Name::ENUM_COUNT, .. }) => {
                match word(base).and_then(|word| self.find_type(word.name)) {
                    Some(Type::Enum(id)) => {
                        self.refer(base.span, Declaration::Enum(id));
                        Some(self.schema[id].tags.len() as u32)
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        match len {
            Some(1..=FIXED_LEN_MAX) => return len,
            Some(_) => {
                let message = format!("a static array has 1 to {FIXED_LEN_MAX} elements");
                self.error(Code::BadArray, size.span, message)
                    .help("A dynamic `array<Type>` has no fixed size.");
            }
            None => {
                let message = "an array's size must be known when compiling";
                self.error(Code::NotConstant, size.span, message).help(
                    "Write a whole number, the name of a `const` that is one, \
                     or `ArrayCount(OtherArray)`.",
                );
            }
        }
        None
    }

    /// The length of the variable `word` of this class, if that is a static array.
    pub fn field_len(&mut self, word: Ident) -> Option<u32> {
        let field = self.schema.find_field(self.class, word.name)?;
        self.refer(word.span, Declaration::Field(field));
        if let Type::Fixed(_, len) = self.schema[field].ty { Some(len) } else { None }
    }

    fn find_const(&self, name: Name) -> Option<(&'a Constant, Type, Origin)> {
        self.surroundings().find_map(|class| match self.schema[class].members.get(&name)? {
            Member::Const(value, ty, origin) => Some((value, *ty, *origin)),
            Member::Field(_) => None,
        })
    }
}

fn whole_number(value: f32) -> Option<u32> {
    (value.fract() == 0.0).then_some(value as u32)
}
