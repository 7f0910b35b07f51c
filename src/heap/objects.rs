//! Objects: their ids and headers, making them from class defaults, and assets.

use std::borrow::Cow;

use super::{ArrayId, Heap};
use crate::schema::{CallFlags, ClassId, EnumId, FieldId, Flags, StateId, Type};
use crate::source::Name;

/// An object in one heap; never sent over the wire. It is a slot and that slot's generation,
/// so a stale id reads as `None`, not as the next tenant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjId(pub u32);

const SLOT_BITS: u32 = 24;

/// How deep `instanced` subobjects are copied. Only a cycle of them goes deeper.
const INSTANCING_DEPTH_MAX: u32 = 8;

/// An object that is being made from `template`, as `holder` or as a part of it.
#[derive(Clone, Copy)]
struct Instancing {
    holder: ObjId,
    template: ObjId,
    object: ObjId,
    depth: u32,
}

impl ObjId {
    pub const NONE: ObjId = ObjId(0);
    /// In a delegate of class defaults: whichever object is made from them.
    pub(super) const HOLDER: ObjId = ObjId(1 << SLOT_BITS);
    /// What no reference equals.
    pub(super) const GONE: ObjId = ObjId(2 << SLOT_BITS);

    pub fn of_class(class: ClassId) -> ObjId {
        ObjId(class.0 + 1)
    }

    #[inline]
    pub fn slot(self) -> usize {
        (self.0 & ((1 << SLOT_BITS) - 1)) as usize
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ObjectFlags: u16 {
        /// Never collected.
        const PERMANENT = 1 << 0;
        /// An actor in the world, which is not collected until it has been destroyed.
        const ACTOR = 1 << 1;
        /// Holds a class's defaults, and is `self` in its static functions.
        const DEFAULTS = 1 << 2;
        const WATCHED = 1 << 3;
        const DIRTY = 1 << 4;
        /// One of its `singular` functions is running.
        const SINGULAR = 1 << 5;
        const VACANT = 1 << 6;
        /// Made by a `Begin Object` block.
        const SUBOBJECT = 1 << 7;
        /// No iterator finds it.
        const UNLISTED = 1 << 8;
    }
}

#[derive(Clone, Debug)]
pub struct Header {
    /// The object's own id until it is destroyed, so that one comparison tests a reference.
    pub live_id: ObjId,
    /// Where its variables start in `Heap::words`.
    pub base: u32,
    /// Where the dispatch table of its class and state starts.
    pub table: u32,
    /// See [`CallFlags`].
    pub call_flags: u32,
    pub stamp: u32,
    pub class: ClassId,
    pub state: Option<StateId>,
    /// The number in its default name.
    pub number: u32,
    /// Counts up with each object made.
    pub birth: u32,
    pub generation: u8,
    pub flags: ObjectFlags,
}

impl Header {
    pub(super) const NONE: Header = Header {
        live_id: ObjId::GONE,
        base: 0,
        table: 0,
        call_flags: CallFlags::SPECIAL,
        stamp: 0,
        class: ClassId(0),
        state: None,
        number: 0,
        birth: 0,
        generation: 0,
        flags: ObjectFlags::VACANT,
    };

    pub(super) fn id(&self, slot: usize) -> ObjId {
        ObjId(u32::from(self.generation) << SLOT_BITS | slot as u32)
    }
}

impl Heap {
    #[inline]
    pub fn header(&self, object: ObjId) -> &Header {
        &self.objects[object.slot()]
    }

    #[inline]
    pub fn header_mut(&mut self, object: ObjId) -> &mut Header {
        &mut self.objects[object.slot()]
    }

    #[inline]
    pub fn is_live(&self, object: ObjId) -> bool {
        self.header(object).live_id == object
    }

    #[inline]
    pub fn live(&self, object: ObjId) -> Option<ObjId> {
        self.is_live(object).then_some(object)
    }

    /// From now on every reference to `object` reads `None`. Its variables last until a
    /// collection between ticks, for the functions that are still running on it.
    pub fn kill(&mut self, object: ObjId) {
        self.header_mut(object).live_id = ObjId::GONE;
    }

    /// Undoes [`Heap::kill`].
    pub fn revive(&mut self, object: ObjId) {
        self.header_mut(object).live_id = object;
    }

    /// A copy of an object's variables and state, which no script can reach.
    pub fn duplicate(&mut self, object: ObjId) -> ObjId {
        let copy = self.allocate(self.class_of(object), ObjectFlags::UNLISTED);
        self.restore(copy, object);
        copy
    }

    /// Gives `object` the variables and the state of `from`, which is of its class.
    pub fn restore(&mut self, object: ObjId, from: ObjId) {
        self.copy_variables(from, object);
        let Header { state, table, call_flags, .. } = *self.header(from);
        let header = self.header_mut(object);
        (header.state, header.table, header.call_flags) = (state, table, call_flags);
    }

    /// Makes an object as it was when new, under the same name.
    pub fn reset(&mut self, object: ObjId) {
        let name = Name(self.field(object, self.schema.core.name_field)[0]);
        self.restore(object, self.defaults(self.class_of(object)));
        self.set_identity(object, ObjId::NONE, name);
        self.instance_parts(Instancing {
            holder: object,
            template: ObjId::HOLDER,
            object,
            depth: 0,
        });
    }

    pub fn is_a(&self, object: ObjId, class: ClassId) -> bool {
        self.is_live(object) && self.schema.descends(self.class_of(object), class)
    }

    /// Whether a variable of type `ty` can refer to `object`.
    pub fn is_of_type(&self, object: ObjId, ty: Type) -> bool {
        match ty {
            Type::Class(limit) => {
                self.as_class(object).is_some_and(|class| self.schema.descends(class, limit))
            }
            Type::Object(class) => self.is_a(object, class),
            _ => false,
        }
    }

    /// The class that `object` is, if it is one.
    #[inline]
    pub fn as_class(&self, object: ObjId) -> Option<ClassId> {
        let index = object.0.wrapping_sub(1);
        ((index as usize) < self.schema.classes.len()).then_some(ClassId(index))
    }

    /// The object that holds the defaults of `class`.
    #[inline]
    pub fn defaults(&self, class: ClassId) -> ObjId {
        ObjId(1 + self.schema.classes.len() as u32 + class.0)
    }

    pub(super) fn enum_object(&self, id: EnumId) -> ObjId {
        ObjId(1 + 2 * self.schema.classes.len() as u32 + id.0)
    }

    pub fn as_enum(&self, object: ObjId) -> Option<EnumId> {
        let index = object.0.wrapping_sub(self.enum_object(EnumId(0)).0);
        ((index as usize) < self.schema.enums.len()).then_some(EnumId(index))
    }

    pub(super) fn make_builtin_objects(&mut self) {
        let schema = self.schema.clone();
        let core = schema.core;
        let classes =
            schema.classes.iter().map(|class| (core.class, class.name, ObjectFlags::PERMANENT));
        let defaults = schema
            .class_ids()
            .map(|id| (id, schema[id].name, ObjectFlags::PERMANENT | ObjectFlags::DEFAULTS));
        let enums = schema
            .enums
            .iter()
            .map(|declared| (core.enumeration, declared.name, ObjectFlags::PERMANENT));
        for (class, name, flags) in classes.chain(defaults).chain(enums) {
            let object = self.allocate_zeroed(class, flags);
            self.set_identity(object, ObjId::NONE, name);
        }
    }

    /// The words of one variable.
    pub fn field(&self, object: ObjId, field: FieldId) -> &[u32] {
        let field = &self.schema[field];
        self.span(object, field.offset, self.schema.width(field.ty))
    }

    pub fn span(&self, object: ObjId, offset: u32, width: u32) -> &[u32] {
        &self.words[(self.header(object).base + offset) as usize..][..width as usize]
    }

    /// Writes words of an object, through the barrier.
    #[inline]
    pub fn write(&mut self, object: ObjId, offset: u32, words: &[u32]) {
        self.touch(object);
        let at = (self.header(object).base + offset) as usize;
        self.words[at..at + words.len()].copy_from_slice(words);
    }

    /// An object whose words are those of the slot's last tenant.
    #[inline]
    fn allocate(&mut self, class: ClassId, flags: ObjectFlags) -> ObjId {
        let (size, table) = (self.schema[class].size as usize, self.schema[class].table);
        self.budget.object_bytes += size * 4 + size_of::<Header>();
        let slot = self.vacant[class.0 as usize].pop().unwrap_or_else(|| {
            assert!(
                self.objects.len() < 1 << SLOT_BITS,
                "the memory limit is reached long before the last slot"
            );
            self.objects.push(Header { base: self.words.len() as u32, ..Header::NONE });
            self.words.resize(self.words.len() + size, 0);
            self.objects.len() as u32 - 1
        }) as usize;
        let header = &mut self.objects[slot];
        let id = header.id(slot);
        self.births = self.births.wrapping_add(1);
        // A new object has nothing to undo, so it starts out as touched.
        *header = Header {
            live_id: id,
            table,
            class,
            flags,
            stamp: self.epoch,
            birth: self.births,
            base: header.base,
            generation: header.generation,
            ..Header::NONE
        };
        id
    }

    fn allocate_zeroed(&mut self, class: ClassId, flags: ObjectFlags) -> ObjId {
        let object = self.allocate(class, flags);
        let base = self.header(object).base as usize;
        self.words[base..base + self.schema[class].size as usize].fill(0);
        object
    }

    /// Sets `Class`, `Outer` and `Name`. `Name::NONE` stands for the default name.
    #[inline]
    pub fn set_identity(&mut self, object: ObjId, outer: ObjId, name: Name) {
        let (schema, header) = (&self.schema, &self.objects[object.slot()]);
        let at = |field: FieldId| (header.base + schema[field].offset) as usize;
        self.words[at(schema.core.class_field)] = ObjId::of_class(header.class).0;
        self.words[at(schema.core.outer_field)] = outer.0;
        self.words[at(schema.core.name_field)] = name.0;
    }

    /// A new object that holds the defaults of `class`. Without a `name` it gets the next number.
    pub fn instantiate(
        &mut self,
        class: ClassId,
        outer: ObjId,
        name: Name,
        flags: ObjectFlags,
    ) -> ObjId {
        let object = self.allocate(class, flags);
        if name == Name::NONE {
            self.renumber(object);
        }
        self.copy_variables(self.defaults(class), object);
        self.set_identity(object, outer, name);
        if !self.schema[class].unshared.is_empty() {
            self.instance_parts(Instancing {
                holder: object,
                template: ObjId::HOLDER,
                object,
                depth: 0,
            });
        }
        object
    }

    /// Gives `object` the next default name of its class.
    #[inline]
    pub fn renumber(&mut self, object: ObjId) {
        let header = &mut self.objects[object.slot()];
        let made = &mut self.made[header.class.0 as usize];
        (header.number, *made) = (*made, made.wrapping_add(1));
    }

    /// Copies the variables that `from` has into `to`, which must be of its class or a subclass.
    #[inline]
    pub fn copy_variables(&mut self, from: ObjId, to: ObjId) {
        let class = self.class_of(from);
        let (from, to) = (self.header(from).base as usize, self.header(to).base as usize);
        self.words.copy_within(from..from + self.schema[class].size as usize, to);
        if !self.schema[class].unshared.is_empty() {
            self.edit_unshared_parts(class, to, Heap::unshare);
        }
    }

    /// Lets `edit` change each part of an object that new objects do not share with the defaults.
    #[inline(never)]
    fn edit_unshared_parts(
        &mut self,
        class: ClassId,
        base: usize,
        mut edit: impl FnMut(&mut Heap, Type, &mut [u32]),
    ) {
        for index in 0..self.schema[class].unshared.len() {
            let (offset, ty) = self.schema[class].unshared[index];
            let range = base + offset as usize..base + (offset + self.schema.width(ty)) as usize;
            if self.words[range.clone()].iter().any(|&word| word != 0) {
                let mut words = self.words[range.clone()].to_vec();
                edit(self, ty, &mut words);
                self.words[range].copy_from_slice(&words);
            }
        }
    }

    /// Binds an object's default delegates, and gives it its own copies of `instanced` subobjects.
    fn instance_parts(&mut self, of: Instancing) {
        let Header { class, base, .. } = *self.header(of.object);
        self.edit_unshared_parts(class, base as usize, |heap, ty, words| {
            heap.instance(ty, words, of)
        });
    }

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
                    let copy = self.allocate(class, ObjectFlags::empty());
                    self.copy_variables(template, copy);
                    let name = self.name_of(template);
                    // Its holder is the object whose class declares it.
                    let declarer =
                        self.as_class(ObjId(self.field(template, self.schema.core.outer_field)[0]));
                    let holder = if declarer.is_some_and(|class| self.is_a(of.object, class)) {
                        of.object
                    } else {
                        of.holder
                    };
                    self.set_identity(copy, holder, name);
                    self.instance_parts(Instancing {
                        holder,
                        template,
                        object: copy,
                        depth: of.depth + 1,
                    });
                    words[0] = copy.0;
                }
            }
            Type::Array(element) if words[0] != 0 => {
                let array = &mut self.arrays[ArrayId(words[0])];
                let (mut items, len) = (std::mem::take(&mut array.words), array.len);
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

    /// The object's `Name`. A default name is made only here, since most are never read.
    pub fn name_of(&mut self, object: ObjId) -> Name {
        let at =
            (self.header(object).base + self.schema[self.schema.core.name_field].offset) as usize;
        if self.words[at] == 0 {
            let text = self.name_text(object).into_owned();
            self.words[at] = self.names.intern(&text).0;
        }
        Name(self.words[at])
    }

    pub fn name_text(&self, object: ObjId) -> Cow<'_, str> {
        let header = self.header(object);
        match Name(self.field(object, self.schema.core.name_field)[0]) {
            Name::NONE => format!(
                "{}{}{}",
                self.schema.class_name(header.class),
                self.name_infix,
                header.number
            )
            .into(),
            name => self.names.text(name).into(),
        }
    }

    /// The objects that are still there, in no order that a script could rely on.
    pub fn live_objects(&self) -> impl Iterator<Item = ObjId> {
        self.objects.iter().map(|header| header.live_id).filter(|&id| id != ObjId::GONE)
    }

    /// The placeholder for an asset, or the subobject that has this path.
    pub fn asset(&mut self, class: ClassId, path: &str) -> ObjId {
        if let Some(found) = self.find_by_path(class, path) {
            return found;
        }
        let asset = self.allocate_zeroed(class, ObjectFlags::empty());
        let name = self.names.intern(path.rsplit('.').next().unwrap_or(path));
        self.set_identity(asset, ObjId::NONE, name);
        self.by_path.entry(path.to_ascii_lowercase().into()).or_default().push(asset);
        self.paths.insert(asset, path.into());
        self.budget.object_bytes += 4 * path.len() + 128;
        asset
    }

    pub fn find_by_path(&self, class: ClassId, path: &str) -> Option<ObjId> {
        let candidates = self.by_path.get(path.to_ascii_lowercase().as_str())?;
        candidates.iter().copied().rfind(|&found| self.is_a(found, class))
    }

    /// The path of an asset's placeholder.
    pub fn asset_path(&self, object: ObjId) -> Option<&str> {
        self.paths.get(&object).map(|path| &**path)
    }

    /// The object of a `Begin Object` block in the defaults of `owner`, still zeroed.
    pub fn subobject(&mut self, owner: ClassId, class: ClassId, name: &str) -> ObjId {
        let object = self.allocate_zeroed(class, ObjectFlags::PERMANENT | ObjectFlags::SUBOBJECT);
        let interned = self.names.intern(name);
        self.set_identity(object, ObjId::of_class(owner), interned);
        let path = self.object_text(object).to_ascii_lowercase();
        self.by_path.entry(path.into()).or_default().push(object);
        object
    }
}
