//! Objects that are known by a path: assets and subobjects.
//!
//! No package of sounds or meshes is ever loaded. An asset is a placeholder with a class and a
//! path, made when it is first named. The same path gives the same object, in any case of letters,
//! so scripts can compare assets and machines can send them to each other by path.

use std::sync::Arc;

use super::{Heap, ObjId, ObjectFlags};
use crate::schema::ClassId;
use crate::source::Map;

/// The paths of a heap's objects. Those of its image are shared with every fork.
#[derive(Clone, Default)]
pub(super) struct ObjectPaths {
    of_image: Arc<PathTable>,
    later: PathTable,
}

#[derive(Clone, Default)]
struct PathTable {
    /// Assets and subobjects by their path in lower case. Several classes may share a path.
    objects: Map<Box<str>, Vec<ObjId>>,
    /// The path of each asset, as it was first spelled.
    spellings: Map<ObjId, Arc<str>>,
}

impl ObjectPaths {
    pub fn seal(&mut self) {
        self.of_image = Arc::new(std::mem::take(&mut self.later));
    }

    /// Forgets the objects that the collector has not marked.
    pub fn sweep(&mut self, marked: &[bool]) {
        self.later.spellings.retain(|asset, _| marked[asset.slot()]);
        self.later.objects.retain(|_, objects| {
            objects.retain(|object| marked[object.slot()]);
            !objects.is_empty()
        });
    }

    fn add(&mut self, path: &str, object: ObjId) {
        self.later.objects.entry(path.to_ascii_lowercase().into()).or_default().push(object);
    }

    fn newest_first(&self) -> [&PathTable; 2] {
        [&self.later, &self.of_image]
    }
}

impl Heap {
    /// The asset or subobject that has this path and class. If there is none, a placeholder is
    /// made.
    pub fn asset(&mut self, class: ClassId, path: &str) -> ObjId {
        if let Some(found) = self.find_by_path(class, path) {
            return found;
        }
        let asset = self.allocate_zeroed(class, ObjectFlags::empty());
        let name = self.names.intern(path.rsplit('.').next().unwrap_or(path));
        self.set_identity(asset, ObjId::NONE, name);
        self.paths.add(path, asset);
        self.paths.later.spellings.insert(asset, path.into());
        self.pacing.object_bytes += 4 * path.len() + 128;
        asset
    }

    /// The newest object of that path that is a `class`.
    pub fn find_by_path(&self, class: ClassId, path: &str) -> Option<ObjId> {
        let path = path.to_ascii_lowercase();
        self.paths.newest_first().into_iter().find_map(|table| {
            let candidates = table.objects.get(path.as_str())?;
            candidates.iter().copied().rfind(|&found| self.is_a(found, class))
        })
    }

    /// The path of an asset's placeholder.
    pub fn asset_path(&self, object: ObjId) -> Option<&str> {
        let mut tables = self.paths.newest_first().into_iter();
        tables.find_map(|table| table.spellings.get(&object)).map(|path| &**path)
    }

    /// The object of a `Begin Object` block in the defaults of `owner`, still zeroed.
    pub fn subobject(&mut self, owner: ClassId, class: ClassId, name: &str) -> ObjId {
        let object = self.allocate_zeroed(class, ObjectFlags::PERMANENT | ObjectFlags::SUBOBJECT);
        let interned = self.names.intern(name);
        self.set_identity(object, ObjId::of_class(owner), interned);
        let path = self.object_text(object);
        self.paths.add(&path, object);
        object
    }
}
