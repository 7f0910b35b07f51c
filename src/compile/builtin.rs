//! The packages that every program has, and what is known of the ones that it lacks.

use std::sync::LazyLock;

use super::Package;
use super::declare::Unit;
use super::tree::{Argument, Call, Dispatch, Expr, Kind, LocalId, Stmt, Tree};
use crate::schema::{ClassId, Flags, FuncId, Schema, Type};
use crate::source::{Diagnostic, Names, Set, Source};
use crate::syntax;

/// `(package, class, text)` for each file of `scripts/builtin/`, from `build.rs`.
const SCRIPTS: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

/// Not a package: each of its files adds members to the class of its name in `Engine`, ours or
/// a game's.
const ADDITIONS: &str = "Additions";

/// The same for a game's `Engine` alone: what we use of each class, in case the game lacks it.
const FALLBACKS: &str = "Fallbacks";

/// Our own package, which goes with a game's engine as with the built-in one.
const ABILITIES: &str = "Abilities";

/// One of these is in any text that can reach a class of `Abilities`, or that misspells one slightly.
const ABILITIES_HINTS: [&str; 4] = ["abilit", "gameplay", "dynamicloadobject", "findobject"];

/// Classes that a game's engine has without a script: `(package, class, parent)`.
const SCRIPTLESS: &[(&str, &str, &str)] = &[
    ("Core", "Field", "Object"),
    ("Core", "Struct", "Field"),
    ("Core", "State", "Struct"),
    ("Core", "Class", "State"),
    ("Core", "Enum", "Field"),
    ("Core", "Function", "Struct"),
    ("Core", "Property", "Field"),
    ("Core", "ArrayProperty", "Property"),
    ("Core", "BoolProperty", "Property"),
    ("Core", "ByteProperty", "Property"),
    ("Core", "DelegateProperty", "Property"),
    ("Core", "FloatProperty", "Property"),
    ("Core", "IntProperty", "Property"),
    ("Core", "NameProperty", "Property"),
    ("Core", "ObjectProperty", "Property"),
    ("Core", "StrProperty", "Property"),
    ("Core", "StructProperty", "Property"),
    ("Core", "ClassProperty", "ObjectProperty"),
    ("Core", "Package", "Object"),
    ("Core", "TextBuffer", "Object"),
    ("Editor", "TransBuffer", "Object"),
    ("Engine", "Primitive", "Object"),
    ("Engine", "Model", "Primitive"),
    ("Engine", "ConvexVolume", "Primitive"),
    ("Engine", "StaticMesh", "Primitive"),
    ("Engine", "Mesh", "Primitive"),
    ("Engine", "LodMesh", "Mesh"),
    ("Engine", "SkeletalMesh", "LodMesh"),
    ("Engine", "VertMesh", "LodMesh"),
    ("Engine", "MeshInstance", "Primitive"),
    ("Engine", "MeshAnimation", "Object"),
    ("Engine", "StaticMeshInstance", "Object"),
    ("Engine", "TerrainPrimitive", "Primitive"),
    ("Engine", "TerrainSector", "Object"),
    ("Engine", "FluidSurfacePrimitive", "Primitive"),
    ("Engine", "Polys", "Object"),
    ("Engine", "Font", "Object"),
    ("Engine", "Sound", "Object"),
    ("Engine", "Music", "Object"),
    ("Engine", "LevelBase", "Object"),
    ("Engine", "Level", "LevelBase"),
    ("Engine", "PendingLevel", "LevelBase"),
    ("Engine", "Client", "Object"),
    ("Engine", "AudioSubsystem", "Object"),
    ("Engine", "RenderDevice", "Object"),
    ("Engine", "NetDriver", "Object"),
    ("Engine", "Player", "Object"),
    ("Engine", "Viewport", "Player"),
    ("Engine", "NetConnection", "Player"),
    ("Engine", "RenderResource", "Object"),
    ("Engine", "IndexBuffer", "RenderResource"),
    ("Engine", "VertexStreamBase", "RenderResource"),
    ("Engine", "VertexBuffer", "VertexStreamBase"),
];

/// UT2004's names that we lack. A line is a class of ours and its members, or `*` and classes.
const UT2004_NAMES: &str = include_str!("ut2004-names.txt");

/// Whether the packages bring a `Core` and an `Engine` of their own.
pub fn has_engine(packages: &[Package]) -> bool {
    ["Core", "Engine"].iter().all(|wanted| packages.iter().any(|package| package.name.eq_ignore_ascii_case(wanted)))
}

pub fn may_use_abilities(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ABILITIES_HINTS.iter().any(|hint| text.contains(hint))
}

/// Parses `packages` and all that must go with them, the engine first.
pub fn parse_with(
    mut packages: Vec<Package>,
    with_abilities: bool,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Unit> {
    let is_foreign = has_engine(&packages);
    if !is_foreign {
        packages.splice(0..0, ["Core", "Engine"].map(embedded));
    }
    if with_abilities && !packages.iter().any(|package| package.name.eq_ignore_ascii_case(ABILITIES)) {
        packages.push(embedded(ABILITIES));
    }
    packages.sort_by_key(|package| {
        let rank = ["Core", "Engine"].iter().position(|first| package.name.eq_ignore_ascii_case(first));
        (rank.unwrap_or(2), package.own)
    });
    let mut units: Vec<Unit> = Vec::new();
    for package in &packages {
        let name = names.intern(&package.name);
        for source in &package.sources {
            units.push(Unit::new(name, package.own, syntax::parse_file(source, names, errors), names));
        }
    }
    let engine = names.intern("Engine");
    let fallbacks = if is_foreign { embedded(FALLBACKS).sources } else { Vec::new() };
    for source in fallbacks.iter().chain(&embedded(ADDITIONS).sources) {
        let file = syntax::parse_file(source, names, errors);
        let extended = file.class().map(|class| class.name.name);
        match units.iter_mut().find(|unit| unit.package == engine && Some(unit.name) == extended) {
            Some(unit) => unit.files.push(file),
            None => units.push(Unit::new(engine, false, file, names)),
        }
    }
    for (package, class, parent) in SCRIPTLESS.iter().filter(|_| is_foreign) {
        let (package_name, name) = (names.intern(package), names.intern(class));
        if !units.iter().any(|unit| unit.name == name && (unit.package == package_name || !unit.own)) {
            let source = Source::new(format!("{package}/{class}.uc"), format!("class {class} extends {parent};"));
            units.push(Unit::new(package_name, false, syntax::parse_file(&source, names, errors), names));
        }
    }
    units
}

/// Makes a game's `Actor.TriggerEvent` write the `event` line first, as ours does.
pub fn trace_events(schema: &Schema, id: FuncId, tree: &mut Tree) {
    let function = &schema[id];
    let find = |name: &str| schema.find_function(schema.core.actor?, schema.names.find(name)?);
    let is_it = schema.foreign_engine && Some(function.class) == schema.core.actor && find("TriggerEvent") == Some(id);
    let takes_name = function.params.first().is_some_and(|param| param.ty == Type::Name);
    let tracer = (is_it && takes_name).then(|| find("TraceEvent")).flatten();
    if let Some(tracer) = tracer.filter(|&tracer| schema[tracer].flags.contains(Flags::ADDITION)) {
        let span = function.origin.span;
        let arguments = vec![Argument::Value(Expr::new(Kind::Local(LocalId(0)), Type::Name, span))];
        let call = Call { object: None, function: tracer, dispatch: Dispatch::Normal, arguments };
        tree.statements.insert(0, Stmt::Eval(Expr::new(Kind::Call(Box::new(call)), Type::Void, span)));
    }
}

fn embedded(package: &str) -> Package {
    let files = SCRIPTS.iter().filter(|(owner, _, _)| *owner == package);
    let sources = files.map(|(_, class, text)| Source::decode(format!("{package}/{class}.uc"), text.as_bytes()));
    Package { name: package.to_owned(), sources: sources.collect(), own: false }
}

/// Help for an unknown class, or member of `class`, that UT2004 has and we lack.
pub fn engine_help(schema: &Schema, class: Option<ClassId>, name: &str) -> Option<String> {
    static LISTED: LazyLock<Set<String>> = LazyLock::new(|| {
        let lines = UT2004_NAMES.lines().filter_map(|line| line.split_once(' '));
        lines.flat_map(|(key, names)| names.split(' ').map(move |name| entry(key, name))).collect()
    });
    fn entry(key: &str, name: &str) -> String {
        format!("{key}.{name}").to_ascii_lowercase()
    }
    let is_listed = |key: &str| LISTED.contains(&entry(key, name));
    let known = match class {
        Some(class) => schema.ancestry(class).any(|class| !schema[class].own && is_listed(schema.class_name(class))),
        None => is_listed("*"),
    };
    (known && !schema.foreign_engine).then(|| {
        format!("UT2004 has `{name}`, but the built-in packages do not. Pass `--engine DIR` with the game's exported scripts.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn naming_any_class_of_abilities_brings_the_package() {
        let mut classes = SCRIPTS.iter().filter(|(package, _, _)| *package == ABILITIES).peekable();
        assert!(classes.peek().is_some());
        assert!(classes.all(|(_, class, _)| may_use_abilities(class)));
        assert!(!may_use_abilities("class Main extends Actor;"));
    }
}
