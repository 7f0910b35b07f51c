//! Objects: their ids, their headers, and making them from the defaults of a class.
//!
//! An object is a [`Header`] in a table of slots, and a row of words that holds its variables.
//! Those of a superclass come first, so a variable has the same offset in every subclass.
//!
//! A destroyed actor must read as `None` at once, through every reference, and finding all those
//! would be slow. So references are not cleared. Each is compared with the header's `live_id` when
//! it is used, and destroying an object just changes that.
//!
//! The first slots are laid out so that these objects are found by arithmetic:
//!
//! ```text
//! None | each class | the defaults of each class | each enum | all other objects ...
//! ```

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};

use super::Heap;
use crate::schema::{CallFlags, ClassId, EnumId, FieldId, StateId, Type};
use crate::source::Name;

/// An object in one heap; never sent over the wire. It is a slot and that slot's generation,
/// so a stale id reads as `None`, not as the next tenant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjId(pub u32);

/// An object, for someone outside the heap who may keep this for any length of time. Unlike an
/// id, it never comes to stand for another object, in this heap or in any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    id: ObjId,
    birth: u32,
    heap: u32,
}

/// The low bits of an id are its slot, and the other eight are the generation.
const SLOT_BITS: u32 = 24;

impl ObjId {
    pub const NONE: ObjId = ObjId(0);
    /// Stands in a delegate of class defaults for whichever object is made from them.
    pub(super) const HOLDER: ObjId = ObjId(1 << SLOT_BITS);
    /// The `live_id` of a slot without a live object. No reference is equal to it.
    pub(super) const GONE: ObjId = ObjId(2 << SLOT_BITS);

    /// The object that is the class itself: the value of `class'Name'`.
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
        /// Writes to it are reported by [`Heap::take_dirty`].
        const WATCHED = 1 << 3;
        /// It is in the list that [`Heap::take_dirty`] will return.
        const DIRTY = 1 << 4;
        /// One of its `singular` functions is running.
        const SINGULAR = 1 << 5;
        /// The slot is free.
        const VACANT = 1 << 6;
        /// Made by a `Begin Object` block.
        const SUBOBJECT = 1 << 7;
        /// No iterator finds it.
        const UNLISTED = 1 << 8;
        /// It is part of the image, and has not been written since.
        const SEALED = 1 << 9;
        /// It is in the list that [`Heap::take_changed_actors`] will return.
        const CHANGED = 1 << 10;
        /// A destroyed actor whose variables no longer count. See [`Heap::retire`].
        const SPENT = 1 << 11;
        /// `explore` has found that it will never be a copy of one of the server's actors.
        const LOCAL = 1 << 12;
        /// A spent actor whose words have gone to another.
        const HANDED_ON = 1 << 13;
    }
}

/// What the heap knows of an object besides its variables.
#[derive(Clone, Debug)]
pub struct Header {
    /// The object's own id until it is destroyed, so that one comparison tests a reference.
    pub live_id: ObjId,
    /// Where its variables start in `Heap::words`.
    pub base: u32,
    /// Where the dispatch table of its class and state starts.
    pub table: u32,
    /// Which calls on it need a closer look. See [`CallFlags`].
    pub call_flags: u32,
    /// The heap's epoch when it was last written. See [`Heap::touch`].
    pub stamp: u32,
    pub class: ClassId,
    pub state: Option<StateId>,
    /// The number in its default name.
    pub number: u32,
    /// The heap's count of objects made, as of this one. It orders objects by age.
    pub birth: u32,
    /// How often the slot has been freed. It wraps around.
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

    /// The id of the slot's present object, even if that has been destroyed.
    pub(super) fn id(&self, slot: usize) -> ObjId {
        ObjId(u32::from(self.generation) << SLOT_BITS | slot as u32)
    }
}

/// The variables of all objects. A clone has room to grow, or else a world's first actor would have
/// all the class defaults copied a second time.
#[derive(Default)]
pub struct ObjectWords(Vec<u32>);

impl Clone for ObjectWords {
    fn clone(&self) -> ObjectWords {
        let mut words = Vec::with_capacity(self.len() + self.len() / 2);
        words.extend_from_slice(self);
        ObjectWords(words)
    }
}

impl Deref for ObjectWords {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        &self.0
    }
}

impl DerefMut for ObjectWords {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        &mut self.0
    }
}

impl Heap {
    /// The header in the id's slot. It is the object's own only if that has not been freed.
    #[inline]
    pub fn header(&self, object: ObjId) -> &Header {
        &self.objects[object.slot()]
    }

    #[inline]
    pub fn header_mut(&mut self, object: ObjId) -> &mut Header {
        &mut self.objects[object.slot()]
    }

    /// Whether a reference is to an object, as opposed to `None` or a destroyed actor.
    #[inline]
    pub fn is_live(&self, object: ObjId) -> bool {
        self.header(object).live_id == object
    }

    /// As [`Heap::is_live`], for an id from a later time of this machine, which may not be in use.
    #[cfg(feature = "dap")]
    pub fn is_live_yet(&self, object: ObjId) -> bool {
        object.slot() < self.objects.len() && self.is_live(object)
    }

    #[inline]
    pub fn live(&self, object: ObjId) -> Option<ObjId> {
        self.is_live(object).then_some(object)
    }

    #[inline]
    pub fn handle(&self, object: ObjId) -> Handle {
        Handle { id: object, birth: self.header(object).birth, heap: self.identity }
    }

    /// `None` if the object is gone, or was never in this heap.
    #[inline]
    pub fn resolve(&self, handle: Handle) -> Option<ObjId> {
        let header = self.objects.get(handle.id.slot())?;
        let is_same = header.birth == handle.birth && self.identity == handle.heap;
        (is_same && header.live_id == handle.id).then_some(handle.id)
    }

    /// How many objects have been made since this one.
    pub(super) fn age_of(&self, object: ObjId) -> u32 {
        self.births.wrapping_sub(self.header(object).birth)
    }

    /// From now on every reference to `object` reads `None`. Its variables last until it is
    /// [retired](Heap::retire) or collected between ticks, for the functions still running on it.
    pub fn kill(&mut self, object: ObjId) {
        self.header_mut(object).live_id = ObjId::GONE;
        self.note_change(object);
    }

    /// Undoes [`Heap::kill`].
    pub fn revive(&mut self, object: ObjId) {
        self.header_mut(object).live_id = object;
        self.note_change(object);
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
        header.state = state;
        header.table = table;
        header.call_flags = call_flags;
    }

    /// Makes an object as it was when new, under the same name.
    pub fn reset(&mut self, object: ObjId) {
        let name = Name(self.field(object, self.schema.core.name_field)[0]);
        self.restore(object, self.defaults(self.class_of(object)));
        self.set_identity(object, ObjId::NONE, name);
        self.instance_defaults(object);
    }

    /// Whether `object` is live, and of `class` or a subclass.
    #[inline]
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

    /// Fills the first slots, in the order that the head of this module shows.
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

    /// The words of one variable, as they are in the heap. The VM's `read_field` also brings them
    /// up to date.
    #[inline]
    pub fn field(&self, object: ObjId, field: FieldId) -> &[u32] {
        let field = &self.schema[field];
        self.span(object, field.offset, self.schema.width(field.ty))
    }

    /// The heap's words from the object's first variable on.
    #[inline]
    pub fn words_from(&self, object: ObjId) -> &[u32] {
        &self.words[self.base_of(object)..]
    }

    /// Where the object's variables start among the heap's words.
    #[inline(always)]
    pub(super) fn base_of(&self, object: ObjId) -> usize {
        let header = self.header(object);
        debug_assert!(
            header.id(object.slot()) == object && !header.flags.contains(ObjectFlags::HANDED_ON),
            "nobody uses the variables of an actor after its last tick"
        );
        header.base as usize
    }

    /// `width` words of an object's variables, from `offset` on.
    #[inline]
    pub fn span(&self, object: ObjId, offset: u32, width: u32) -> &[u32] {
        &self.words[self.base_of(object) + offset as usize..][..width as usize]
    }

    /// Writes words of an object, through the barrier.
    #[inline]
    pub fn write(&mut self, object: ObjId, offset: u32, words: &[u32]) {
        self.touch(object);
        let at = self.base_of(object) + offset as usize;
        self.words[at..at + words.len()].copy_from_slice(words);
    }

    /// Makes an object whose words are still those of an earlier one of its class. The caller must
    /// overwrite them all.
    #[inline]
    pub(super) fn allocate(&mut self, class: ClassId, flags: ObjectFlags) -> ObjId {
        let size = self.schema[class].size as usize;
        let table = self.schema[class].table;
        self.pacing.object_bytes += size * 4 + size_of::<Header>();
        let slot = match self.vacant[class.0 as usize].pop() {
            Some(slot) => slot as usize,
            None => self.add_slot(size),
        };
        if flags.contains(ObjectFlags::ACTOR) {
            self.swap_with_spent(slot, class);
        }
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
        self.note_change(id);
        id
    }

    /// Adds a slot for an object of `size` words, and returns its index.
    #[inline]
    fn add_slot(&mut self, size: usize) -> usize {
        let slot = self.objects.len();
        assert!(slot < 1 << SLOT_BITS, "the memory limit is reached long before the last slot");
        self.objects.push(Header { base: self.words.len() as u32, ..Header::NONE });
        self.words.0.resize(self.words.len() + size, 0);
        slot
    }

    pub(super) fn allocate_zeroed(&mut self, class: ClassId, flags: ObjectFlags) -> ObjId {
        let object = self.allocate(class, flags);
        let base = self.header(object).base as usize;
        self.words[base..base + self.schema[class].size as usize].fill(0);
        object
    }

    /// Sets `Class`, `Outer` and `Name`. `Name::NONE` stands for the default name.
    #[inline]
    pub fn set_identity(&mut self, object: ObjId, outer: ObjId, name: Name) {
        let schema = &self.schema;
        let header = &self.objects[object.slot()];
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
        let has_unshared_values = self.copy_variables(self.defaults(class), object);
        self.set_identity(object, outer, name);
        if has_unshared_values {
            self.instance_defaults(object);
        }
        object
    }

    /// Gives `object` the next default name of its class.
    #[inline]
    pub fn renumber(&mut self, object: ObjId) {
        let header = &mut self.objects[object.slot()];
        let next = &mut self.next_numbers[header.class.0 as usize];
        header.number = *next;
        *next = next.wrapping_add(1);
    }

    /// Copies the variables that `from` has into `to`, which must be of its class or a subclass.
    /// Returns whether any of their `unshared` parts holds something.
    #[inline]
    pub fn copy_variables(&mut self, from: ObjId, to: ObjId) -> bool {
        let class = self.class_of(from);
        let (from, to) = (self.header(from).base as usize, self.header(to).base as usize);
        self.words.copy_within(from..from + self.schema[class].size as usize, to);
        if self.schema[class].unshared.is_empty() {
            return false;
        }
        self.edit_unshared_parts(class, to, Heap::unshare)
    }

    /// The object's `Name`. A default name is made only here, since most are never read.
    pub fn name_of(&mut self, object: ObjId) -> Name {
        let at =
            (self.header(object).base + self.schema[self.schema.core.name_field].offset) as usize;
        if self.words[at] == 0 {
            self.unseal(object);
            let text = self.name_text(object).into_owned();
            self.words[at] = self.names.intern(&text).0;
        }
        Name(self.words[at])
    }

    /// The object's `Name`, unless that is a default one which nobody has asked for.
    pub fn given_name(&self, object: ObjId) -> Option<Name> {
        let offset = self.schema[self.schema.core.name_field].offset;
        Some(Name(self.span(object, offset, 1)[0])).filter(|&name| name != Name::NONE)
    }

    /// The text of the object's `Name`, without interning a default one.
    pub fn name_text(&self, object: ObjId) -> Cow<'_, str> {
        let header = self.header(object);
        if let Some(name) = self.given_name(object) {
            return self.names.text(name).into();
        }
        let class = self.schema.class_name(header.class);
        [class, self.name_infix, itoa::Buffer::new().format(header.number)].concat().into()
    }

    /// The objects that are still there, in no order that a script could rely on.
    pub fn live_objects(&self) -> impl Iterator<Item = ObjId> {
        self.objects.iter().map(|header| header.live_id).filter(|&id| id != ObjId::GONE)
    }
}
