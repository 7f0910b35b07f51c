//! Makes the objects of a [`SavedHeap`] again, in the heap of scripts that may have changed.
//!
//! All objects are made first, and get their values afterwards, since they refer to each other.
//! Actors are made by the caller, which keeps a record of each.
//!
//! Invariant: nothing that is saved is trusted. Every index is checked and every value is tested
//! against its variable's type, so the heap ends up as scripts could have left it.

use std::fmt;

use indexmap::IndexSet;

use super::{ObjectKind, SavedClass, SavedHeap, SavedObject, SavedRef};
use crate::heap::{Heap, ObjId, ObjectFlags, Str};
use crate::schema::{CallFlags, ClassId, FieldId, Schema, Type};
use crate::source::{Map, Name};

/// Restoring stops here, well before a heap has no more slots.
const OBJECTS_MAX: usize = 16_000_000;

/// Why a world cannot be saved or restored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SaveError {
    NoSave,
    /// It has this version of the format, which is not one of ours.
    Version(u32),
    Damaged,
    TooLarge,
}

impl fmt::Display for SaveError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SaveError::NoSave => out.write_str("it is not a saved world"),
            SaveError::Version(version) => {
                write!(out, "it has format {version}, which needs a later version of uscript")
            }
            SaveError::Damaged => out.write_str("it is damaged or cut short: use another copy"),
            SaveError::TooLarge => out.write_str("it takes more memory than scripts may hold"),
        }
    }
}

/// What could not be carried over as it was, in sentences for the user. Each is there once.
#[derive(Clone, Debug, Default)]
pub struct Differences {
    /// What follows from the change of the scripts, such as that a removed class has no actors.
    pub notes: IndexSet<String>,
    /// What is still wanted and is lost. A reload is refused for any of these.
    pub losses: IndexSet<String>,
}

impl Differences {
    /// For a world that goes on despite its losses.
    pub fn into_notes(self) -> Vec<String> {
        let losses = self.losses.into_iter().map(|loss| format!("{loss}, so that is lost"));
        losses.chain(self.notes).collect()
    }
}

/// A snapshot that is being restored.
pub struct Restoration<'s> {
    pub differences: Differences,
    /// The objects whose state the scripts no longer have.
    pub stateless: Vec<ObjId>,
    pub(super) saved: &'s SavedHeap,
    bytes_max: usize,
    /// What each saved class, object and text has become, if anything.
    classes: Vec<Option<ClassId>>,
    objects: Vec<ObjId>,
    pub(super) strings: Vec<Str>,
    /// What each saved variable has become in a class or a struct.
    pub(super) fields: Map<(Type, u32), Option<FieldId>>,
}

impl<'s> Restoration<'s> {
    /// Scripts may hold `bytes_max`. Restoring leaves garbage, so it may take half as much again.
    pub fn new(saved: &'s SavedHeap, schema: &Schema, bytes_max: usize) -> Restoration<'s> {
        let find = |SavedClass { package, name, .. }: &SavedClass| {
            schema.class_by_path(&format!("{package}.{name}"), None).or_else(|| {
                // A package is named as its folder, which may have been renamed.
                schema.class_by_path(name, None).filter(|&class| schema[class].own)
            })
        };
        Restoration {
            differences: Differences::default(),
            stateless: Vec::new(),
            saved,
            bytes_max: bytes_max.saturating_add(bytes_max / 2),
            classes: saved.classes.iter().map(find).collect(),
            objects: vec![ObjId::NONE; saved.objects.len()],
            strings: vec![Str::default(); saved.texts.len()],
            fields: Map::default(),
        }
    }

    /// Every saved object, in the order in which to make them.
    pub fn oldest_first(&self) -> Vec<SavedRef> {
        let mut all: Vec<u32> = (0..self.saved.objects.len() as u32).collect();
        all.sort_by_key(|&index| self.saved.objects[index as usize].order);
        all.into_iter().map(|index| SavedRef(index + 1)).collect()
    }

    /// What a saved object has become. It is `None` if that is gone, or has not been made yet.
    pub fn object(&self, saved: SavedRef) -> Result<ObjId, SaveError> {
        let Some(index) = saved.0.checked_sub(1) else { return Ok(ObjId::NONE) };
        self.objects.get(index as usize).copied().ok_or(SaveError::Damaged)
    }

    pub(super) fn text(&self, index: u32) -> Result<&'s str, SaveError> {
        self.saved.texts.get(index as usize).map(String::as_str).ok_or(SaveError::Damaged)
    }

    fn class(&self, index: u32) -> Result<Option<ClassId>, SaveError> {
        self.classes.get(index as usize).copied().ok_or(SaveError::Damaged)
    }

    /// Fails unless the heap can take that many more bytes.
    pub(super) fn check_room(&self, heap: &Heap, bytes: usize) -> Result<(), SaveError> {
        if heap.bytes().saturating_add(bytes) > self.bytes_max || heap.objects.len() > OBJECTS_MAX {
            return Err(SaveError::TooLarge);
        }
        Ok(())
    }

    /// Makes or finds an object. For an actor it gives the class and the name instead, and the
    /// caller is to make it and tell [`Restoration::set_actor`].
    pub fn make(
        &mut self,
        heap: &mut Heap,
        which: SavedRef,
    ) -> Result<Option<(ClassId, Name)>, SaveError> {
        self.check_room(heap, 0)?;
        let schema = heap.schema.clone();
        let index = which.0 as usize - 1;
        let saved = &self.saved.objects[index];
        let name = match saved.name {
            Some(text) => heap.names.intern(self.text(text)?),
            None => Name::NONE,
        };
        let Some(class) = self.class(saved.class)?.filter(|&class| saved.suits(&schema, class))
        else {
            if saved.is_made() {
                let name = &self.saved.classes[saved.class as usize].name;
                let note = format!("the class `{name}` is gone, and so are its objects");
                self.differences.notes.insert(note);
            }
            return Ok(None);
        };

        let found = match saved.kind {
            ObjectKind::Actor => return Ok(Some((class, name))),
            ObjectKind::Plain => {
                Some(heap.instantiate(class, ObjId::NONE, name, ObjectFlags::empty()))
            }
            ObjectKind::Permanent => {
                Some(heap.instantiate(class, ObjId::NONE, name, ObjectFlags::PERMANENT))
            }
            ObjectKind::Class => Some(ObjId::of_class(class)),
            ObjectKind::Defaults => Some(heap.defaults(class)),
            ObjectKind::Enum => match schema[class].types.get(&name) {
                Some(&Type::Enum(id)) => Some(heap.enum_object(id)),
                _ => None,
            },
            ObjectKind::Asset(path) => Some(heap.asset(class, self.text(path)?)),
            ObjectKind::Subobject(owner) => self.class(owner)?.and_then(|owner| {
                let owner = heap.object_text(ObjId::of_class(owner));
                heap.find_by_path(class, &format!("{owner}.{}", heap.names.text(name)))
            }),
        };
        self.objects[index] = found.unwrap_or_default();
        Ok(None)
    }

    pub fn set_actor(&mut self, which: SavedRef, actor: ObjId) {
        self.objects[which.0 as usize - 1] = actor;
    }

    /// Gives every object its state and its values. No script runs.
    pub fn fill(&mut self, heap: &mut Heap) -> Result<(), SaveError> {
        let all = self.saved.objects.iter().zip(self.objects.clone());
        let mut all: Vec<_> = all.filter(|&(_, object)| object != ObjId::NONE).collect();
        // The defaults of classes come first, because the others start from them.
        all.sort_by_key(|(saved, _)| saved.is_made());
        for (saved, object) in all {
            self.check_room(heap, 0)?;
            if saved.is_made() {
                heap.reset(object);
                heap.header_mut(object).number = saved.number;
            }
            self.restore_state(heap, object, saved)?;
            self.restore_variables(heap, object, &saved.values)?;
        }

        heap.next_numbers.fill(0);
        for (saved, class) in self.saved.classes.iter().zip(&self.classes) {
            if let Some(class) = class {
                heap.next_numbers[class.0 as usize] = saved.next_number;
            }
        }
        Ok(())
    }

    fn restore_state(
        &mut self,
        heap: &mut Heap,
        object: ObjId,
        saved: &SavedObject,
    ) -> Result<(), SaveError> {
        let schema = heap.schema.clone();
        let class = heap.class_of(object);
        let header = heap.header_mut(object);
        if let Some(text) = saved.state.filter(|_| saved.is_made()) {
            let name = self.text(text)?;
            let found = schema.names.find(name).and_then(|name| schema[class].states.get(&name));
            let Some(&(state, table)) = found else {
                self.differences.notes.insert(format!(
                    "`{}` has no state `{name}` any more, so what was in it starts as if new",
                    schema.class_name(class)
                ));
                self.stateless.push(object);
                return Ok(());
            };
            header.state = Some(state);
            header.table = table;
        }
        header.call_flags |= saved.disabled & CallFlags::DISABLED;
        Ok(())
    }
}

impl SavedObject {
    /// Whether it starts from the defaults of its class.
    fn is_made(&self) -> bool {
        matches!(self.kind, ObjectKind::Actor | ObjectKind::Plain | ObjectKind::Permanent)
    }

    /// Whether there can be such an object of `class`, which may have another parent by now.
    fn suits(&self, schema: &Schema, class: ClassId) -> bool {
        let is_plain = !schema.is_actor(class) && !schema.descends(class, schema.core.class);
        match self.kind {
            ObjectKind::Actor => schema.is_actor(class),
            ObjectKind::Plain | ObjectKind::Permanent | ObjectKind::Asset(_) => is_plain,
            _ => true,
        }
    }
}
