//! Variables, and parts of them.
//!
//! Finding a place evaluates its object and indices, and nothing else. Dynamic arrays on the way
//! are looked up at each load or store, so the right side of an assignment may resize them.

use super::{Emitter, after, site};
use crate::compile::tree::{Expr, Kind};
use crate::schema::{Address, FieldId, FunctionKind, Hook, Op, Reg, Root, Site, SiteKind, Type};
use crate::source::Span;

pub struct Place {
    base: Base,
    /// In words from the start of the frame, object or element.
    offset: u32,
    /// A further offset, known at run time.
    index: Option<Reg>,
    ty: Type,
    hook: Option<Hook>,
    /// In an instrumented program: the actor's variable that it is part of, and where that is named.
    probe: Option<(FieldId, Span)>,
    /// What a warning about the object or the array quotes.
    site: Site,
}

enum Base {
    Frame,
    This,
    Object(Reg),
    /// `is_whole` if the place is the element itself, which a store past the end creates.
    Element {
        array: Box<Place>,
        index: Reg,
        is_whole: bool,
    },
    Length(Box<Place>),
}

/// The site of a warning about `object` being `None`.
pub fn object_site(object: &Expr) -> Site {
    if object.is_checked_self() {
        return Site { kind: SiteKind::Borrowed, ..site(object.word) };
    }
    let is_class =
        matches!(&object.kind, Kind::Defaults(Some(of)) if matches!(of.ty, Type::Class(_)));
    Site {
        kind: if is_class { SiteKind::ClassContext } else { SiteKind::Plain },
        ..site(object.word)
    }
}

impl Place {
    fn new(base: Base, offset: u32, ty: Type, site: Site) -> Place {
        Place { base, offset, index: None, ty, hook: None, probe: None, site }
    }

    fn part(mut self, offset: u32, ty: Type) -> Place {
        if let Base::Element { is_whole, .. } = &mut self.base {
            *is_whole = false;
        }
        Place { offset: self.offset.saturating_add(offset), ty, ..self }
    }

    fn object(&self) -> Option<Reg> {
        if let Base::Object(object) = self.base { Some(object) } else { None }
    }

    fn site(&self, is_quiet: bool) -> Site {
        if is_quiet { Site { kind: SiteKind::Quiet, ..self.site } } else { self.site }
    }
}

impl Emitter<'_> {
    /// The offset of an element of a static array, if its index is a constant within bounds.
    pub(super) fn constant_offset(&self, array: Type, index: &Expr) -> Option<u32> {
        let Type::Fixed(element, len) = array else { return None };
        self.immediate(index)
            .filter(|&index| index < len)
            .map(|index| index.saturating_mul(self.schema.width(element.ty())))
    }

    /// Whether finding the place is known to take no registers.
    pub(super) fn is_fixed_place(&self, target: &Expr) -> bool {
        match &target.kind {
            Kind::Local(_) | Kind::Field(None, _) => self.optimises,
            Kind::Member(base, _) | Kind::Length(base) => self.is_fixed_place(base),
            Kind::Index(base, index) => {
                self.constant_offset(base.ty, index).is_some() && self.is_fixed_place(base)
            }
            _ => false,
        }
    }

    /// Finds a place; any other value gets a temporary one. If `must_last`, later changes to
    /// locals do not move it.
    pub(super) fn place(&mut self, target: &Expr, must_last: bool) -> Place {
        let (schema, ty) = (self.schema, target.ty);
        match &target.kind {
            Kind::Field(None, field) => Place {
                hook: schema[*field].hook,
                probe: self.probe_of(*field, target),
                ..Place::new(Base::This, schema[*field].offset, ty, site(target.word))
            },
            Kind::Field(Some(object), field) => {
                let is_instance = !object.is_defaults();
                let hook = schema[*field].hook.filter(|_| is_instance);
                let probe = self.probe_of(*field, target).filter(|_| is_instance);
                let register = self.operand(object, must_last);
                Place {
                    hook,
                    probe,
                    ..Place::new(
                        Base::Object(register),
                        schema[*field].offset,
                        ty,
                        object_site(object),
                    )
                }
            }
            Kind::Member(base, field) => {
                self.place(base, must_last).part(schema[*field].offset, ty)
            }
            Kind::Length(array) => Place::new(
                Base::Length(Box::new(self.place(array, must_last))),
                0,
                ty,
                site(array.word),
            ),
            Kind::Index(array, index) => {
                let base = self.place(array, must_last || index.writes_locals);
                match (self.constant_offset(array.ty, index), array.ty) {
                    (Some(offset), _) => base.part(offset, ty),
                    (None, Type::Fixed(_, len)) => {
                        let dst = self.temporary(1);
                        let index = self.scoped(|emitter| emitter.value(index));
                        self.emit_at(
                            Op::Bound { dst, index, stride: schema.width(ty) as u16, len },
                            site(array.word),
                        );
                        if let Some(outer) = base.index {
                            self.emit(Op::Add { dst, a: dst, b: outer });
                        }
                        Place { index: Some(dst), ..base.part(0, ty) }
                    }
                    _ => {
                        let index = self.input(index, must_last);
                        Place::new(
                            Base::Element { array: Box::new(base), index, is_whole: true },
                            0,
                            ty,
                            site(array.word),
                        )
                    }
                }
            }
            _ => {
                let register = self.register_of(target).unwrap_or_else(|| self.value(target));
                Place::new(Base::Frame, register.into(), ty, site(target.word))
            }
        }
    }

    fn probe_of(&self, field: FieldId, target: &Expr) -> Option<(FieldId, Span)> {
        let is_probed = self.schema.is_instrumented
            && self.function.kind != FunctionKind::Condition
            && self.schema.is_actor(self.schema[field].class);
        is_probed.then_some((field, target.word))
    }

    /// Of the reads, only those that can be an `unreplicated-read` are probed.
    fn probe(&mut self, place: &Place, is_write: bool) {
        let Some((field, span)) = place.probe else { return };
        let (schema, declared) = (self.schema, &self.schema[field]);
        let is_users = schema[declared.class].own || schema[self.function.class].own;
        if is_write || (is_users && declared.rule.is_none() && !declared.ty.item().is_reference()) {
            self.emit_at(Op::Probe { object: place.object(), field, is_write }, site(span));
        }
    }

    fn address(&mut self, place: &Place, root: Root) -> u32 {
        self.addresses.push(Address {
            root,
            offset: place.offset,
            index: place.index,
            width: self.schema.width(place.ty),
        });
        self.addresses.len() as u32 - 1
    }

    /// The register with the dynamic array at `place`, to read.
    fn array(&mut self, place: &Place, is_quiet: bool) -> Reg {
        if let (Base::Frame, None) = (&place.base, place.index) {
            return place.offset as Reg;
        }
        let dst = self.temporary(1);
        self.load_as(place, dst, is_quiet);
        dst
    }

    /// The register with the dynamic array at `place`, to change.
    fn own_array(&mut self, place: &Place, site: Site) -> Reg {
        if let (Base::Frame, None) = (&place.base, place.index) {
            return place.offset as Reg;
        }
        self.probe(place, true);
        let dst = self.temporary(1);
        let op = match (&place.base, place.index) {
            (Base::This, None) => Op::OwnSelf { dst, offset: place.offset },
            _ => {
                let root = self.root(place, |emitter, array| {
                    emitter.own_array(array, Site { span: array.site.span, ..site })
                });
                Op::Own { dst, address: self.address(place, root) }
            }
        };
        let kind = if site.kind == SiteKind::Quiet { site.kind } else { place.site.kind };
        let site = self.typed(Site { kind, ..place.site }, place.ty);
        self.emit_at(op, site);
        dst
    }

    fn root(&mut self, place: &Place, reach: impl FnOnce(&mut Self, &Place) -> Reg) -> Root {
        match &place.base {
            Base::Frame => Root::Frame,
            Base::This => Root::This,
            Base::Object(object) => Root::Object(*object),
            Base::Element { array, index, .. } => {
                Root::Element { array: reach(self, array), index: *index }
            }
            Base::Length(_) => unreachable!("a length has no parts"),
        }
    }

    fn refresh(&mut self, place: &Place) {
        if let Some(hook) = place.hook.filter(|hook| hook.refreshes()) {
            self.emit(Op::Refresh { object: place.object(), hook });
        }
    }

    pub(super) fn load(&mut self, place: &Place, dst: Reg) {
        self.load_as(place, dst, false);
    }

    fn load_as(&mut self, place: &Place, dst: Reg, is_quiet: bool) {
        let next = self.next;
        let (offset, width) = (place.offset, self.schema.width(place.ty));
        self.refresh(place);
        self.probe(place, false);
        let op = match (&place.base, place.index, width as u16) {
            (Base::Length(array), ..) => Op::Length { dst, array: self.array(array, is_quiet) },
            (Base::Frame, None, _) => return self.copy(dst, offset as Reg, width),
            (Base::This, None, 1) => Op::GetSelf { dst, offset },
            (Base::This, None, width) => Op::GetSelfWide { dst, width, offset },
            (&Base::Object(object), None, 1) => Op::GetField { dst, object, offset },
            (&Base::Object(object), None, width) => Op::GetFieldWide { dst, object, width, offset },
            (&Base::Element { ref array, index, is_whole: true }, None, 1) => {
                Op::GetElement { dst, array: self.array(array, is_quiet), index }
            }
            (&Base::Element { ref array, index, .. }, None, width) => Op::GetPart {
                dst,
                array: self.array(array, is_quiet),
                index,
                offset: offset as u16,
                width,
            },
            (_, Some(_), _) => {
                let root = self.root(place, |emitter, array| emitter.array(array, is_quiet));
                Op::Load { dst, address: self.address(place, root) }
            }
        };
        self.emit_at(op, place.site(is_quiet));
        self.next = next;
    }

    /// Loads a value that will be stored back. An element past the end is created first.
    pub(super) fn load_to_change(&mut self, place: &Place, dst: Reg) {
        if let &Base::Element { ref array, index, is_whole: true } = &place.base {
            self.scoped(|emitter| {
                let register = emitter.own_array(array, place.site(true));
                let site = emitter.typed(place.site, array.ty);
                emitter.emit_at(Op::Reach { array: register, index }, site);
            });
        }
        self.load(place, dst);
    }

    /// Stores `src`. A store `is_quiet` if loading from the same place has given any warnings.
    pub(super) fn store(&mut self, place: &Place, src: Reg, is_quiet: bool) {
        let next = self.next;
        let (offset, width) = (place.offset, self.schema.width(place.ty));
        let mut site = place.site(is_quiet);
        if let Base::Element { array, .. } | Base::Length(array) = &place.base {
            site = self.typed(site, array.ty);
        }
        self.refresh(place);
        let op = match (&place.base, place.index, width as u16) {
            (Base::Length(array), ..) => Op::SetLength { array: self.own_array(array, site), src },
            (Base::Frame, None, _) => return self.copy(after(0, offset), src, width),
            (Base::This, None, 1) => Op::SetSelf { src, offset },
            (Base::This, None, width) => Op::SetSelfWide { src, width, offset },
            (&Base::Object(object), None, 1) => Op::SetField { src, object, offset },
            (&Base::Object(object), None, width) => Op::SetFieldWide { src, object, width, offset },
            (&Base::Element { ref array, index, is_whole: true }, None, 1) => {
                Op::SetElement { src, array: self.own_array(array, site), index }
            }
            (&Base::Element { ref array, index, is_whole }, None, width) => Op::SetPart {
                src,
                array: self.own_array(array, site),
                index,
                offset: offset as u16,
                width,
                grow: is_whole,
            },
            (_, Some(_), _) => {
                let root = self.root(place, |emitter, array| emitter.own_array(array, site));
                Op::Store { src, address: self.address(place, root) }
            }
        };
        self.emit_at(op, site);
        self.probe(place, true);
        if let Some(hook) = place.hook {
            self.emit(Op::Notify { object: place.object(), hook });
        }
        self.next = next;
    }

    pub(super) fn splice(&mut self, inserts: bool, [target, index, count]: &[Expr; 3]) {
        let place = self.place(target, index.writes_locals || count.writes_locals);
        let (index, count) = (self.operand(index, count.writes_locals), self.value(count));
        let site = self.typed(site(target.word), target.ty);
        let array = self.own_array(&place, site);
        self.emit_at(
            if inserts {
                Op::Insert { array, index, count }
            } else {
                Op::Remove { array, index, count }
            },
            site,
        );
    }
}
