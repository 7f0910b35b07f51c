//! Reads a value of a known type as `defaultproperties` writes it. Class defaults, a scenario's
//! `properties` and `SetPropertyText` all come here.

use super::{ArrayId, Heap, ObjId, ObjectFlags};
use crate::schema::{ClassId, Element, EnumId, FieldId, FuncId, StructId, Type};
use crate::source::did_you_mean;
use crate::source::numbers::{leading_float, leading_int, wrapping_int};
use crate::syntax::defaults::top_level_string_len;

/// Why a text is no value of the wanted type.
#[derive(Debug)]
pub struct BadLiteral {
    pub message: String,
    pub help: Option<String>,
}

type Read<T = ()> = Result<T, BadLiteral>;

/// The highest index that a line may give a dynamic array. Each is paid for in memory.
const INDEX_MAX: usize = 65_535;

fn bad<T>(message: String, help: Option<String>) -> Read<T> {
    Err(BadLiteral { message, help })
}

impl Heap {
    /// Applies `Field=text` or `Field(index)=text` to `object`. Subobjects and functions are
    /// looked up from the class `viewer`. After an error nothing has changed.
    pub fn set_literal(
        &mut self,
        object: ObjId,
        field: FieldId,
        index: Option<usize>,
        text: &str,
        viewer: ClassId,
    ) -> Read {
        let (ty, offset) = (self.schema[field].ty, self.schema[field].offset);
        let mut words = self.field(object, field).to_vec();
        // An element of a dynamic array is changed in place.
        self.touch(object);
        Reader { heap: self, rest: text.trim(), viewer, nested: false }
            .place(ty, index, &mut words)?;
        self.write(object, offset, &words);
        Ok(())
    }

    /// Binds to a subobject itself the delegates that it has from the defaults of its class.
    pub fn bind_inherited_delegates(&mut self, subobject: ObjId) {
        let schema = self.schema.clone();
        for &(offset, ty) in &schema[self.class_of(subobject)].unshared {
            if matches!(ty, Type::Delegate(_))
                && self.span(subobject, offset, 1) == [ObjId::HOLDER.0]
            {
                self.write(subobject, offset, &[subobject.0]);
            }
        }
    }
}

struct Reader<'a> {
    heap: &'a mut Heap,
    rest: &'a str,
    viewer: ClassId,
    /// Inside parentheses, where `,` and `)` end a value.
    nested: bool,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(wanted).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// The text up to the end of the value, less any quotes around it.
    fn token(&mut self) -> &'a str {
        let quoted = self.rest.chars().next().filter(|quote| matches!(quote, '"' | '\''));
        if let Some(len) = quoted.and_then(|quote| self.rest[1..].find(quote)) {
            return self.take(len + 2)[1..=len].trim();
        }
        let len = self.rest.find([',', ')']).filter(|_| self.nested);
        self.take(len.unwrap_or(self.rest.len())).trim()
    }

    /// The first word of [`Reader::token`]: junk after a complete value is ignored.
    fn word(&mut self) -> &'a str {
        self.token()
            .split(|end: char| end.is_whitespace() || matches!(end, ';' | ',' | ')'))
            .next()
            .unwrap_or("")
    }

    fn place(&mut self, ty: Type, index: Option<usize>, words: &mut [u32]) -> Read {
        let stride = self.heap.schema.width(ty.item()) as usize;
        match (ty, index) {
            (Type::Fixed(element, len), _) if index.unwrap_or(0) < len as usize => {
                self.value(element.ty(), &mut words[index.unwrap_or(0) * stride..])
            }
            (Type::Fixed(_, len), Some(index)) => bad(
                format!("there is no element {index}: the array has {len}, counted from 0"),
                None,
            ),
            (Type::Array(_), Some(index)) if index > INDEX_MAX => {
                bad(format!("an index here is at most {INDEX_MAX}"), None)
            }
            (Type::Array(element), Some(index)) => self.element(element, index, words),
            (_, None | Some(0)) => self.value(ty, words),
            (_, Some(_)) => bad(
                format!("it has an index, but is a single `{}`", self.heap.schema.type_name(ty)),
                None,
            ),
        }
    }

    fn element(&mut self, element: Element, index: usize, words: &mut [u32]) -> Read {
        if self.nested {
            self.heap.unshare(Type::Array(element), words);
        }
        let array = &self.heap.arrays[ArrayId(words[0])];
        let stride = self.heap.schema.width(element.ty()) as usize;
        let mut item =
            if index < array.len as usize { array.item(index).to_vec() } else { vec![0; stride] };
        self.value(element.ty(), &mut item)?;
        if words[0] == 0 {
            words[0] = self.heap.new_array(element, 0, Vec::new()).0;
        }
        let id = ArrayId(words[0]);
        if index >= self.heap.arrays[id].len as usize
            && self.heap.arrays.resize(id, index + 1).is_err()
        {
            return bad("the array would be too large".to_owned(), None);
        }
        self.heap.arrays[id].item_mut(index).copy_from_slice(&item);
        Ok(())
    }

    fn value(&mut self, ty: Type, words: &mut [u32]) -> Read {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || (self.nested && self.rest.starts_with([',', ')'])) {
            words[..self.heap.schema.width(ty) as usize].fill(0);
            return Ok(());
        }
        words[0] = match ty {
            Type::Int | Type::Pointer => self.int()? as u32,
            Type::Byte => self.byte(None)?,
            Type::Enum(id) => self.byte(Some(id))?,
            Type::Float => self.number()?.1.to_bits(),
            Type::Bool => self.bool()?.into(),
            Type::Name => {
                let text = self.token();
                self.heap.names.intern(text).0
            }
            Type::String => {
                let text = self.string();
                self.heap.strings.add(&text).0
            }
            Type::Object(_) | Type::Class(_) => self.object(ty)?.0,
            Type::Array(element) => self.list(element)?.0,
            Type::Struct(id) => return self.members(id, words),
            Type::Delegate(delegate) => return self.delegate(delegate, words),
            Type::Fixed(..) | Type::Error | Type::Void | Type::None => return Ok(()),
        };
        Ok(())
    }

    fn number(&mut self) -> Read<(&'a str, f32)> {
        let word = self.word();
        match leading_float(word) {
            Some((value, _)) => Ok((word, value)),
            None => bad(
                format!("`{word}` is not a number"),
                Some(
                    "Nothing is evaluated here, not even a constant: write the number itself."
                        .into(),
                ),
            ),
        }
    }

    fn int(&mut self) -> Read<i32> {
        let (word, _) = self.number()?;
        let hexadecimal = word.strip_prefix("0x").or(word.strip_prefix("0X"));
        Ok(hexadecimal.map_or_else(|| leading_int(word), |digits| wrapping_int(digits, 16)))
    }

    /// A number, or a tag of the enum; for a plain byte, of any enum.
    fn byte(&mut self, id: Option<EnumId>) -> Read<u32> {
        if !self
            .rest
            .trim_start_matches(['"', '\''])
            .starts_with(|first: char| first.is_alphabetic())
        {
            return Ok(self.int()? as u32 & 0xFF);
        }
        let word = self.word().rsplit('.').next().unwrap_or("");
        let schema = &self.heap.schema;
        let tags = schema.names.find(word).and_then(|name| schema.tags_by_name.get(&name));
        if let Some((_, value)) =
            tags.into_iter().flatten().find(|(owner, _)| id.is_none_or(|id| id == *owner))
        {
            return Ok((*value).into());
        }
        let Some(id) = id else { return bad(format!("`{word}` is not a number"), None) };
        let known = schema[id].tags.iter().map(|&tag| schema.text(tag));
        let help = did_you_mean(word, known.clone()).unwrap_or_else(|| {
            format!("Its tags are `{}`.", known.collect::<Vec<_>>().join("`, `"))
        });
        bad(format!("`{word}` is not a tag of `{}`", schema.text(schema[id].name)), Some(help))
    }

    fn bool(&mut self) -> Read<bool> {
        let word = self.word();
        match word.to_ascii_lowercase().as_str() {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => bad(format!("`{word}` is not a bool"), Some("Write `True` or `False`.".into())),
        }
    }

    fn string(&mut self) -> String {
        let len = if self.nested {
            nested_string_len(self.rest)
        } else {
            top_level_string_len(self.rest)
        };
        let Some(len) = len else {
            let len = self.rest.find([',', ')']).filter(|_| self.nested);
            return self
                .take(len.unwrap_or(self.rest.len()))
                .trim()
                .trim_start_matches('"')
                .to_owned();
        };
        let mut characters = self.take(len)[1..len - 1].chars().peekable();
        std::iter::from_fn(|| match characters.next()? {
            '\\' => characters.next_if(|next| matches!(next, '"' | '\\')).or(Some('\\')),
            character => Some(character),
        })
        .collect()
    }

    /// Reads `(item, item, ...)`.
    fn parenthesised(&mut self, example: &str, mut item: impl FnMut(&mut Self) -> Read) -> Read {
        if !self.eat('(') {
            return bad(
                "the value must be in parentheses".to_owned(),
                Some(format!("Write it as `{example}`.")),
            );
        }
        let was_nested = std::mem::replace(&mut self.nested, true);
        if !self.eat(')') {
            item(self)?;
            while self.eat(',') {
                item(self)?;
            }
            if !self.eat(')') && !self.rest.is_empty() {
                return bad(
                    format!(
                        "expected `,` or `)` before `{}`",
                        self.rest.chars().take(20).collect::<String>()
                    ),
                    None,
                );
            }
        }
        self.nested = was_nested;
        Ok(())
    }

    fn list(&mut self, element: Element) -> Read<ArrayId> {
        let stride = self.heap.schema.width(element.ty()) as usize;
        let (mut words, mut len) = (Vec::new(), 0);
        self.parenthesised("(first,second)", |reader| {
            if len > INDEX_MAX {
                return bad(format!("a list here has at most {} elements", INDEX_MAX + 1), None);
            }
            words.resize((len + 1) * stride, 0);
            len += 1;
            reader.value(element.ty(), &mut words[(len - 1) * stride..])
        })?;
        Ok(if len == 0 { ArrayId::EMPTY } else { self.heap.new_array(element, len, words) })
    }

    fn members(&mut self, id: StructId, words: &mut [u32]) -> Read {
        let schema = self.heap.schema.clone();
        let names = || schema[id].fields.iter().map(|&field| schema.text(schema[field].name));
        let example = if self.rest.starts_with('(') {
            String::new()
        } else {
            format!("({}=...)", names().next().unwrap_or("Member"))
        };
        self.parenthesised(&example, |reader| {
            reader.rest = reader.rest.trim_start();
            let name = reader.take(
                reader
                    .rest
                    .find(|end: char| !end.is_ascii_alphanumeric() && end != '_')
                    .unwrap_or(reader.rest.len()),
            );
            if name.is_empty() && reader.rest.starts_with([',', ')']) {
                return Ok(());
            }
            let Some(field) =
                schema.names.find(name).and_then(|name| schema.find_struct_field(id, name))
            else {
                let help = did_you_mean(name, names()).or(Some(format!(
                    "Name each member, as in `({}=1)`.",
                    names().next().unwrap_or("X")
                )));
                return bad(
                    format!("`{}` has no member `{name}`", schema.text(schema[id].name)),
                    help,
                );
            };
            let index = (reader.eat('[') || reader.eat('(')).then(|| {
                let digits = reader.take(reader.rest.find([']', ')']).map_or(0, |close| close + 1));
                leading_int(digits.trim_start()) as u32 as usize
            });
            if !reader.eat('=') {
                return bad(format!("expected `=` after `{name}`"), None);
            }
            reader.place(schema[field].ty, index, &mut words[schema[field].offset as usize..])
        })
    }

    fn delegate(&mut self, delegate: FuncId, words: &mut [u32]) -> Read {
        let word = self.word();
        let (scope, name) = word.rsplit_once('.').unwrap_or(("", word));
        let schema = &self.heap.schema;
        if name.eq_ignore_ascii_case("none") {
            words[..2].fill(0);
            return Ok(());
        }
        // Exported scripts also write `Subobject.Function`, for a function of the subobject itself.
        let subobject = self.subobject(schema.core.object, scope);
        let class = subobject.map_or(self.viewer, |subobject| self.heap.class_of(subobject));
        let known = schema.names.find(name).and_then(|name| schema.find_function(class, name));
        if known.is_some_and(|function| !schema.same_signature(function, delegate)) {
            return bad(
                format!("`{name}` has other parameter or return types than the delegate"),
                None,
            );
        } else if known.is_none() {
            return bad(format!("`{}` has no function `{name}`", schema.class_name(class)), None);
        }
        words[..2].copy_from_slice(&[
            subobject.unwrap_or(ObjId::HOLDER).0,
            self.heap.names.intern(name).0,
        ]);
        Ok(())
    }

    fn object(&mut self, ty: Type) -> Read<ObjId> {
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
            let found = self.class(path)?;
            let fits = if let Type::Class(limit) = ty {
                schema.descends(found, limit)
            } else {
                schema.descends(class, wanted)
            };
            return if fits { Ok(ObjId::of_class(found)) } else { misfit() };
        }
        if let Some(found) = self.subobject(wanted, path) {
            return Ok(found);
        }
        if let Some(found) =
            schema.class_by_path(path, Some(self.viewer)).filter(|_| class == schema.core.object)
        {
            return Ok(ObjId::of_class(found));
        }
        if schema.is_actor(wanted) || schema.is_actor(class) {
            return self.actor(wanted, path).map_or_else(
                || {
                    bad(
                        format!("there is no `{}` called `{path}`", schema.class_name(wanted)),
                        None,
                    )
                },
                Ok,
            );
        }
        // A stated type that is less exact than the variable's is taken on trust.
        match (schema.descends(class, wanted), schema.descends(wanted, class)) {
            (true, _) => Ok(self.heap.asset(class, path)),
            (_, true) => Ok(self.heap.asset(wanted, path)),
            _ => misfit(),
        }
    }

    fn class(&self, path: &str) -> Read<ClassId> {
        let (schema, viewer) = (&self.heap.schema, Some(self.viewer));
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

    /// `N`, `Class.N` or `Package.Class.N`.
    fn subobject(&self, wanted: ClassId, path: &str) -> Option<ObjId> {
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

    fn actor(&self, wanted: ClassId, path: &str) -> Option<ObjId> {
        let name = path.rsplit('.').next().unwrap_or(path);
        self.heap.live_objects().find(|&object| {
            self.heap.header(object).flags.contains(ObjectFlags::ACTOR)
                && self.heap.is_a(object, wanted)
                && self.heap.name_text(object).eq_ignore_ascii_case(name)
        })
    }
}

/// The length, with its quotes, of the string that `text` starts with: it ends at the next quote.
fn nested_string_len(text: &str) -> Option<usize> {
    let mut escaped = false;
    let len = text.strip_prefix('"')?.bytes().position(|byte| {
        let ends = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        ends
    });
    len.map(|len| len + 2)
}
