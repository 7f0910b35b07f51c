//! Objects that are known by a path: assets and subobjects.
//!
//! No package of sounds or meshes is ever loaded. An asset is a placeholder with a class and a
//! path, made when it is first named. The same path gives the same object, in any case of letters,
//! so scripts can compare assets and machines can send them to each other by path.

use super::{Heap, ObjId, ObjectFlags};
use crate::schema::ClassId;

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
        self.by_path.entry(path.to_ascii_lowercase().into()).or_default().push(asset);
        self.paths.insert(asset, path.into());
        self.pacing.object_bytes += 4 * path.len() + 128;
        asset
    }

    /// The newest object of that path that is a `class`.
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
