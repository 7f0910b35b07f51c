//! Places: variables and parts of them, which can be both read and written.
//!
//! Using a variable takes two steps. [`Emitter::place`] evaluates its object and its indices, once,
//! and gives a [`VariablePlace`] that remembers their registers. Any number of loads and stores can
//! then use that, so `Items[Next()] += 1` calls `Next` once. A member of a struct and a constant
//! index into a static array only add to the place's offset, and cost no op.
//!
//! ```text
//! // Other is the local in r0, and its Items is an array<int>
//! Other.Items[Next()] += 1;   CallVirtual at r1               the place: object r0, index r1
//!                             Own         r3 = r0.Items       the load grows the array if need be
//!                             Reach       r3[r1]
//!                             GetField    r3 = r0.Items
//!                             GetElement  r2 = r3[r1]
//!                             AddImm      r2 = r2 + 1
//!                             Own         r3 = r0.Items       the store finds the array anew
//!                             SetElement  r3[r1] = r2
//! ```
//!
//! A place never holds a dynamic array itself. Each load and store looks the array up again, so the
//! right side of an assignment may resize or replace it.
//!
//! Some of the engine's variables have a *hook*. `Refresh` brings such a variable up to date before
//! it is used, and `Notify` tells the engine after it is written. In an instrumented program, a
//! `Probe` beside an access to an object's variable tells `explore` of it.

use super::{Emitter, site};
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{Address, FieldId, FunctionKind, Hook, Op, Reg, Root, Site, SiteKind, Type};
use crate::source::{Name, Span};

/// Where a value is: at `offset` words from its `base`, plus what is in the register `index`.
pub struct VariablePlace {
    base: PlaceBase,
    offset: u32,
    /// Holds the part of the offset that comes from indices into static arrays, if any is computed.
    index: Option<Reg>,
    ty: Type,
    hook: Option<Hook>,
    /// In an instrumented program, the object's variable that this is part of, and where the script
    /// names it.
    probe: Option<(FieldId, Span)>,
    /// What a warning about the object or the array quotes.
    site: Site,
}

/// What a place's offset is counted from.
enum PlaceBase {
    /// The function's registers.
    Frame,
    /// The variables of the running object.
    This,
    /// The variables of the object in this register.
    Object(Reg),
    /// An element of a dynamic array. `is_whole` says that the place is the element itself and not
    /// a part of it, so that a store past the end creates it.
    Element { array: Box<VariablePlace>, index: Reg, is_whole: bool },
    /// The length of a dynamic array, which has no parts.
    Length(Box<VariablePlace>),
}

/// The site of a warning about `object` being `None`.
pub fn object_site(object: &TypedExpr) -> Site {
    let kind = match &object.kind {
        _ if object.is_checked_self() => SiteKind::Borrowed,
        Kind::Defaults(Some(of)) if matches!(of.ty, Type::Class(_)) => SiteKind::ClassContext,
        _ => SiteKind::Plain,
    };
    Site { kind, ..site(object.word) }
}

impl VariablePlace {
    fn new(base: PlaceBase, offset: u32, ty: Type, site: Site) -> VariablePlace {
        VariablePlace { base, offset, index: None, ty, hook: None, probe: None, site }
    }

    /// Narrows the place to the part of type `ty` that starts `offset` words into it.
    fn part(mut self, offset: u32, ty: Type) -> VariablePlace {
        if let PlaceBase::Element { is_whole, .. } = &mut self.base {
            *is_whole = false;
        }
        VariablePlace { offset: self.offset.saturating_add(offset), ty, ..self }
    }

    fn object(&self) -> Option<Reg> {
        if let PlaceBase::Object(object) = self.base { Some(object) } else { None }
    }

    /// The register that this place is, if it is a fixed one of the frame.
    fn register(&self) -> Option<Reg> {
        let is_register = matches!(self.base, PlaceBase::Frame) && self.index.is_none();
        is_register.then_some(self.offset as Reg)
    }

    /// The site for an op that must not warn, because another on the same place does.
    fn quiet_site(&self) -> Site {
        Site { kind: SiteKind::Quiet, ..self.site }
    }
}

impl Emitter<'_> {
    /// The offset of an element of a static array, if its index is a constant within bounds.
    pub(super) fn constant_offset(&self, array: Type, index: &TypedExpr) -> Option<u32> {
        let Type::Fixed(element, len) = array else { return None };
        let index = self.immediate(index).filter(|&index| index < len)?;
        Some(index.saturating_mul(self.schema.width(element.ty())))
    }

    /// Whether finding the place is known to take no registers and no ops.
    pub(super) fn is_fixed_place(&self, target: &TypedExpr) -> bool {
        match &target.kind {
            Kind::Local(_) | Kind::Field(None, _) => self.optimises,
            Kind::Member(base, _) | Kind::Length(base) => self.is_fixed_place(base),
            Kind::Index(base, index) => {
                self.constant_offset(base.ty, index).is_some() && self.is_fixed_place(base)
            }
            _ => false,
        }
    }

    /// Finds the place of `target`. A value that is no variable is given a temporary as its place.
    /// If the place `must_last`, later assignments to locals do not move it.
    pub(super) fn place(&mut self, target: &TypedExpr, must_last: bool) -> VariablePlace {
        let ty = target.ty;
        match &target.kind {
            Kind::Field(object, field) => {
                self.field_place(target, object.as_deref(), *field, must_last)
            }
            Kind::Member(base, field) => {
                self.place(base, must_last).part(self.schema[*field].offset, ty)
            }
            Kind::Length(array) => {
                let base = PlaceBase::Length(Box::new(self.place(array, must_last)));
                VariablePlace::new(base, 0, ty, site(array.word))
            }
            Kind::Index(array, index) => self.element_place(array, index, ty, must_last),
            _ => {
                let register = self.register_of(target).unwrap_or_else(|| self.value(target));
                VariablePlace::new(PlaceBase::Frame, register.into(), ty, site(target.word))
            }
        }
    }

    /// Finds the place of `target`, which is a `field` of `object` or of `self`.
    fn field_place(
        &mut self,
        target: &TypedExpr,
        object: Option<&TypedExpr>,
        field: FieldId,
        must_last: bool,
    ) -> VariablePlace {
        let declared = &self.schema[field];
        let (base, site) = match object {
            Some(object) => {
                (PlaceBase::Object(self.operand(object, must_last)), object_site(object))
            }
            None => (PlaceBase::This, site(target.word)),
        };
        let mut place = VariablePlace::new(base, declared.offset, target.ty, site);
        // A class's defaults are no live object, so neither the engine nor `explore` watches them.
        if !object.is_some_and(TypedExpr::is_defaults) {
            let is_probed =
                self.schema.is_instrumented && self.function.kind != FunctionKind::Condition;
            place.hook = declared.hook;
            place.probe = is_probed.then_some((field, target.word));
        }
        place
    }

    /// Finds the place of `array[index]`, whose type is `ty`.
    fn element_place(
        &mut self,
        array: &TypedExpr,
        index: &TypedExpr,
        ty: Type,
        must_last: bool,
    ) -> VariablePlace {
        let whole = self.place(array, must_last || index.writes_locals);
        if let Some(offset) = self.constant_offset(array.ty, index) {
            return whole.part(offset, ty);
        }
        let Type::Fixed(_, len) = array.ty else {
            let index = self.input(index, must_last);
            let base = PlaceBase::Element { array: Box::new(whole), index, is_whole: true };
            return VariablePlace::new(base, 0, ty, site(array.word));
        };
        let offset = self.temporary(1);
        let index = self.scoped(|emitter| emitter.value(index));
        let stride = self.schema.width(ty) as u16;
        self.emit_at(Op::Bound { dst: offset, index, stride, len }, site(array.word));
        if let Some(outer_offset) = whole.index {
            self.emit(Op::Add { dst: offset, a: offset, b: outer_offset });
        }
        VariablePlace { index: Some(offset), ..whole.part(0, ty) }
    }

    /// Tells `explore` of an access, if some finding can rest on it.
    fn probe(&mut self, place: &VariablePlace, is_write: bool) {
        let Some((field, span)) = place.probe else { return };
        let probes = if is_write { Self::probes_writes_of } else { Self::probes_reads_of };
        if probes(self, field) {
            self.emit_at(Op::Probe { object: place.object(), field, is_write }, site(span));
        }
    }

    /// A game's code writes its own variables all the time. That matters only if the user's code
    /// reads one, and so might be blamed for a value that the game keeps on each machine.
    fn probes_writes_of(&self, field: FieldId) -> bool {
        let (schema, declared) = (self.schema, &self.schema[field]);
        if !schema.is_actor(declared.class) {
            return schema[declared.class].own;
        }
        // A step has no name.
        let is_users = schema[self.function.class].own || self.function.name == Name::NONE;
        is_users
            || !schema.foreign_engine
            || (declared.rule.is_none() && self.survey.used_fields.contains(&field))
    }

    /// The user's code may read a value that is never sent, or copy one that has yet to arrive.
    fn probes_reads_of(&self, field: FieldId) -> bool {
        let (schema, declared) = (self.schema, &self.schema[field]);
        let is_of_interest = match declared.rule {
            None => !declared.ty.item().is_reference(),
            Some(_) => self.survey.input_fields.contains(&field),
        };
        let is_step =
            self.function.kind == FunctionKind::Function && self.function.name == Name::NONE;
        let is_in_users_class = schema[self.function.class].own && !is_step;
        is_in_users_class && schema.is_actor(declared.class) && is_of_interest
    }

    fn refresh(&mut self, place: &VariablePlace) {
        if let Some(hook) = place.hook
            && hook.refreshes()
        {
            self.emit(Op::Refresh { object: place.object(), hook });
        }
    }

    /// Adds `place` to the table of addresses, for the general ops that can reach any place, and
    /// gives its index. If it is in a dynamic array, `find_array` emits the lookup of that.
    fn address(
        &mut self,
        place: &VariablePlace,
        find_array: impl FnOnce(&mut Self, &VariablePlace) -> Reg,
    ) -> u32 {
        let root = match &place.base {
            PlaceBase::Frame => Root::Frame,
            PlaceBase::This => Root::This,
            PlaceBase::Object(object) => Root::Object(*object),
            PlaceBase::Element { array, index, .. } => {
                Root::Element { array: find_array(self, array), index: *index }
            }
            PlaceBase::Length(_) => unreachable!("a length has no parts"),
        };
        let width = self.schema.width(place.ty);
        self.addresses.push(Address { root, offset: place.offset, index: place.index, width });
        self.addresses.len() as u32 - 1
    }

    /// Gives a register with the dynamic array at `place`, which will only be read.
    fn array_to_read(&mut self, place: &VariablePlace) -> Reg {
        if let Some(register) = place.register() {
            return register;
        }
        let dst = self.temporary(1);
        self.load(place, dst);
        dst
    }

    /// Gives a register with the dynamic array at `place`, which will be changed in place. That
    /// counts as a write to its variable. The lookup is quiet if the site of the `change` is.
    fn array_to_change(&mut self, place: &VariablePlace, change: Site) -> Reg {
        if let Some(register) = place.register() {
            return register;
        }
        self.probe(place, true);
        let dst = self.temporary(1);
        let op = if matches!(place.base, PlaceBase::This) && place.index.is_none() {
            Op::OwnSelf { dst, offset: place.offset }
        } else {
            let address = self.address(place, |this, outer| this.array_to_change(outer, change));
            Op::Own { dst, address }
        };
        let site = if change.kind == SiteKind::Quiet { place.quiet_site() } else { place.site };
        let site = self.typed(site, place.ty);
        self.emit_at(op, site);
        dst
    }

    /// Reads `place` into `dst`. The value shares its dynamic arrays with the variable.
    pub(super) fn load(&mut self, place: &VariablePlace, dst: Reg) {
        self.refresh(place);
        self.probe(place, false);
        if let Some(src) = place.register() {
            return self.copy(dst, src, self.schema.width(place.ty));
        }
        let op = self.scoped(|emitter| emitter.load_op(place, dst));
        self.emit_at(op, place.site);
    }

    /// Picks the most specific op that reads `place`, and emits the lookup of any array it needs.
    fn load_op(&mut self, place: &VariablePlace, dst: Reg) -> Op {
        let offset = place.offset;
        let width = self.schema.width(place.ty) as u16;
        match (&place.base, place.index) {
            (PlaceBase::Length(array), _) => Op::Length { dst, array: self.array_to_read(array) },
            (PlaceBase::Frame, _) | (_, Some(_)) => {
                Op::Load { dst, address: self.address(place, Self::array_to_read) }
            }
            (PlaceBase::This, None) if width == 1 => Op::GetSelf { dst, offset },
            (PlaceBase::This, None) => Op::GetSelfWide { dst, width, offset },
            (&PlaceBase::Object(object), None) if width == 1 => {
                Op::GetField { dst, object, offset }
            }
            (&PlaceBase::Object(object), None) => Op::GetFieldWide { dst, object, width, offset },
            (&PlaceBase::Element { ref array, index, is_whole }, None) => {
                let array = self.array_to_read(array);
                if is_whole && width == 1 {
                    Op::GetElement { dst, array, index }
                } else {
                    Op::GetPart { dst, array, index, offset: offset as u16, width }
                }
            }
        }
    }

    /// Loads a value that will be stored back. An element past the end is created first.
    pub(super) fn load_to_change(&mut self, place: &VariablePlace, dst: Reg) {
        if let &PlaceBase::Element { ref array, index, is_whole: true } = &place.base {
            self.scoped(|emitter| {
                let register = emitter.array_to_change(array, place.quiet_site());
                let site = emitter.typed(place.site, array.ty);
                emitter.emit_at(Op::Reach { array: register, index }, site);
            });
        }
        self.load(place, dst);
    }

    /// Writes `src` to `place`. No variable may share its dynamic arrays.
    pub(super) fn store(&mut self, place: &VariablePlace, src: Reg) {
        self.store_at(place, src, place.site);
    }

    /// Stores after [`Emitter::load_to_change`], which has already given any warning.
    pub(super) fn store_back(&mut self, place: &VariablePlace, src: Reg) {
        self.store_at(place, src, place.quiet_site());
    }

    fn store_at(&mut self, place: &VariablePlace, src: Reg, mut site: Site) {
        if let Some(dst) = place.register() {
            return self.copy(dst, src, self.schema.width(place.ty));
        }
        if let PlaceBase::Element { array, .. } | PlaceBase::Length(array) = &place.base {
            site = self.typed(site, array.ty);
        }
        self.refresh(place);
        let op = self.scoped(|emitter| emitter.store_op(place, src, site));
        self.emit_at(op, site);
        self.probe(place, true);
        if let Some(hook) = place.hook {
            self.emit(Op::Notify { object: place.object(), hook });
        }
    }

    /// Picks the most specific op that writes `place`, and emits the lookup of any array it needs.
    fn store_op(&mut self, place: &VariablePlace, src: Reg, site: Site) -> Op {
        let offset = place.offset;
        let width = self.schema.width(place.ty) as u16;
        match (&place.base, place.index) {
            (PlaceBase::Length(array), _) => {
                Op::SetLength { array: self.array_to_change(array, site), src }
            }
            (PlaceBase::Frame, _) | (_, Some(_)) => {
                let address = self.address(place, |this, array| this.array_to_change(array, site));
                Op::Store { src, address }
            }
            (PlaceBase::This, None) if width == 1 => Op::SetSelf { src, offset },
            (PlaceBase::This, None) => Op::SetSelfWide { src, width, offset },
            (&PlaceBase::Object(object), None) if width == 1 => {
                Op::SetField { src, object, offset }
            }
            (&PlaceBase::Object(object), None) => Op::SetFieldWide { src, object, width, offset },
            (&PlaceBase::Element { ref array, index, is_whole }, None) => {
                let array = self.array_to_change(array, site);
                if is_whole && width == 1 {
                    Op::SetElement { src, array, index }
                } else {
                    Op::SetPart { src, array, index, offset: offset as u16, width, grow: is_whole }
                }
            }
        }
    }

    /// Emits `Insert` or `Remove` on a dynamic array.
    pub(super) fn splice(&mut self, inserts: bool, [target, index, count]: &[TypedExpr; 3]) {
        let place = self.place(target, index.writes_locals || count.writes_locals);
        let index = self.operand(index, count.writes_locals);
        let count = self.value(count);
        let site = self.typed(site(target.word), target.ty);
        let array = self.array_to_change(&place, site);
        if inserts {
            self.emit_at(Op::Insert { array, index, count }, site);
        } else {
            self.emit_at(Op::Remove { array, index, count }, site);
        }
    }
}
