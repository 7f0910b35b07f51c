//! Reads the literals that name something: a class, a subobject, an actor, an asset or a function.
//!
//! A reference is written as `Type'Path'`, or just as `Path`. Classes, subobjects and actors must
//! exist. Any other path is taken to be an asset, and gets a placeholder.

use super::{BadLiteral, LiteralReader, ReadResult, bad};
use crate::heap::{ObjId, ObjectFlags};
use crate::schema::{ClassId, FuncId, Type};
use crate::source::did_you_mean;

impl LiteralReader<'_> {
    /// Reads the name of a function, which must have the signature of `delegate`.
    pub(super) fn read_delegate(&mut self, delegate: FuncId, words: &mut [u32]) -> ReadResult {
        let word = self.word();
        let (scope, name) = word.rsplit_once('.').unwrap_or(("", word));
        let schema = &self.heap.schema;
        if name.eq_ignore_ascii_case("none") {
            words[..2].fill(0);
            return Ok(());
        }
        // Exported scripts also write `Subobject.Function`, for a function of the subobject itself.
        let subobject = self.find_subobject(schema.core.object, scope);
        let class = subobject.map_or(self.viewer, |subobject| self.heap.class_of(subobject));
        let known = schema.names.find(name).and_then(|name| schema.find_function(class, name));
        let Some(function) = known else {
            return bad(format!("`{}` has no function `{name}`", schema.class_name(class)), None);
        };
        if !schema.same_signature(function, delegate) {
            let message = format!("`{name}` has other parameter or return types than the delegate");
            return bad(message, None);
        }
        words[0] = subobject.unwrap_or(ObjId::HOLDER).0;
        words[1] = self.heap.names.intern(name).0;
        Ok(())
    }

    /// Reads a reference for a variable of type `ty`. The path is tried as a class, a subobject, an
    /// actor and an asset, as far as the type allows each.
    pub(super) fn read_object(&mut self, ty: Type) -> ReadResult<ObjId> {
        let token = self.token();
        let (stated, path) = match token.split_once('\'') {
            Some((stated, path)) => {
                (Some(stated.trim()), path.split('\'').next().unwrap_or("").trim())
            }
            None => (
                None,
                token.split(|end: char| end.is_whitespace() || end == ';').next().unwrap_or(""),
            ),
        };
        if path.is_empty() || path.eq_ignore_ascii_case("none") {
            return Ok(ObjId::NONE);
        }
        let schema = self.heap.schema.clone();
        let wanted = schema.class_of_type(ty).unwrap_or(schema.core.object);
        let class = stated
            .and_then(|stated| schema.class_by_path(stated, Some(self.viewer)))
            .unwrap_or(wanted);
        let misfit = || bad(format!("`{token}` is not a `{}`", schema.type_name(ty)), None);
        if wanted == schema.core.class || class == schema.core.class {
            let found = self.find_class(path)?;
            let fits = if let Type::Class(limit) = ty {
                schema.descends(found, limit)
            } else {
                schema.descends(class, wanted)
            };
            return if fits { Ok(ObjId::of_class(found)) } else { misfit() };
        }
        if let Some(found) = self.find_subobject(wanted, path) {
            return Ok(found);
        }
        if let Some(found) =
            schema.class_by_path(path, Some(self.viewer)).filter(|_| class == schema.core.object)
        {
            return Ok(ObjId::of_class(found));
        }
        if schema.is_actor(wanted) || schema.is_actor(class) {
            let Some(actor) = self.find_actor(wanted, path) else {
                let class = schema.class_name(wanted);
                return bad(format!("there is no `{class}` called `{path}`"), None);
            };
            return Ok(actor);
        }
        if schema.descends(class, wanted) {
            Ok(self.heap.asset(class, path))
        } else if schema.descends(wanted, class) {
            // A stated type that is less exact than the variable's is taken on trust.
            Ok(self.heap.asset(wanted, path))
        } else {
            misfit()
        }
    }

    fn find_class(&self, path: &str) -> ReadResult<ClassId> {
        let schema = &self.heap.schema;
        let viewer = Some(self.viewer);
        let (package, name) = path.rsplit_once('.').unwrap_or(("", path));
        // A mod is often kept in a folder that is not named as its package.
        let is_elsewhere = || {
            !schema
                .classes
                .iter()
                .any(|class| schema.text(class.package).eq_ignore_ascii_case(package))
        };
        let found = schema
            .class_by_path(path, viewer)
            .or_else(|| schema.class_by_path(name, viewer).filter(|_| is_elsewhere()));
        found.ok_or_else(|| BadLiteral {
            message: format!("there is no class `{path}`"),
            help: did_you_mean(name, schema.class_ids().map(|id| schema.class_name(id))).or(Some(
                "Check the spelling, and that its package is among those compiled.".to_owned(),
            )),
        })
    }

    /// Finds a subobject by `Name`, `Class.Name` or `Package.Class.Name`, in that class or a
    /// superclass.
    fn find_subobject(&self, wanted: ClassId, path: &str) -> Option<ObjId> {
        let schema = &self.heap.schema;
        let (owner, name) = match path.rsplit_once('.') {
            Some((owner, name)) => (schema.class_by_path(owner, Some(self.viewer))?, name),
            None => (self.viewer, path),
        };
        schema.ancestry(owner).find_map(|class| {
            let path = format!(
                "{}.{}.{name}",
                schema.text(schema[class].package),
                schema.class_name(class)
            );
            self.heap.find_by_path(wanted, &path)
        })
    }

    /// Finds an actor in the world by the last part of `path`.
    fn find_actor(&self, wanted: ClassId, path: &str) -> Option<ObjId> {
        let name = path.rsplit('.').next().unwrap_or(path);
        self.heap.live_objects().find(|&object| {
            self.heap.header(object).flags.contains(ObjectFlags::ACTOR)
                && self.heap.is_a(object, wanted)
                && self.heap.name_text(object).eq_ignore_ascii_case(name)
        })
    }
}
