//! The scripts that are built into the compiler, and how they join those that it is given.
//!
//! Without a game, a program gets our `Core` and `Engine`. With a game's, it gets instead the
//! members that we need and the game may lack, and an empty class for each that the game has only
//! in its C++. Either way it gets our additions to `Engine`, and the package `Abilities`.
//!
//! A name ignores letter case, and prints as it was first spelled. Our scripts are therefore parsed
//! after the user's, so that a new word in them never changes what a user's program prints.

use std::sync::{Arc, LazyLock};

use super::deferred::Trees;
use super::package::{BuiltIn, Package};
use super::tree::{Action, Argument, Call, Dispatch, Kind, LocalId, TypedExpr};
use super::unit::{ParseCache, Unit};
use super::{Options, opaque};
use crate::schema::{Flags, Schema, Type};
use crate::source::{Diagnostic, Name, Names, Set, Source, SourceId};
use crate::syntax::skim::{Item, skim};
use crate::syntax::{self, Bodies, Paster};

/// `(package, class, text)` for each file of `scripts/builtin/`, from `build.rs`.
const SCRIPTS: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

/// This folder is no package. Each of its files adds members to the class of its name in `Engine`,
/// whether that is ours or a game's.
const ADDITIONS: &str = "Additions";

/// This folder adds members in the same way, but only to a game's `Engine`. It has what we use of
/// each class, in case the game lacks it.
const FALLBACKS: &str = "Fallbacks";

/// This folder adds members as [`ADDITIONS`] does: UT2004's natives for stored data.
const SETTINGS: &str = "Settings";

/// The folders that are compiled beside a game's engine too.
const FOLDERS_BESIDE_ENGINE: [&str; 4] = [ABILITIES, ADDITIONS, FALLBACKS, SETTINGS];

/// Our own package, which goes with a game's engine as with the built-in one.
pub const ABILITIES: &str = "Abilities";

/// The words of our `Core` and `Engine` that print as they are spelled here, however a user spells
/// them. Stored goldens depend on that, so this list never changes. Every other built-in word gives
/// way to the user's spelling.
const FIXED_SPELLINGS: &str = include_str!("fixed-spellings.txt");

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

/// The packages that a program has without being given them, and their scripts.
pub fn summary() -> BuiltIn {
    let scripts = SCRIPTS.iter().map(|&(_, _, text)| text).collect();
    BuiltIn { packages: &["Core", "Engine", ABILITIES], scripts }
}

/// Whether the packages bring a `Core` and an `Engine` of their own.
pub fn has_engine(packages: &[Package]) -> bool {
    ["Core", "Engine"]
        .iter()
        .all(|wanted| packages.iter().any(|package| package.name.eq_ignore_ascii_case(wanted)))
}

/// Parses `packages` and all that must go with them. The units come with the engine's first.
///
/// They are parsed in another order, which settles how names are spelled: first the fixed spellings
/// or the game's scripts, then the user's, and ours last.
pub fn parse_with(
    mut packages: Vec<Package>,
    cache: &ParseCache,
    options: Options,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Unit> {
    let is_foreign = has_engine(&packages);
    let mut ours = Vec::new();
    if !is_foreign {
        ours.extend(["Core", "Engine"].map(embedded));
        for word in FIXED_SPELLINGS.split_whitespace() {
            names.intern(word);
        }
    }
    if !packages.iter().any(|package| package.name.eq_ignore_ascii_case(ABILITIES)) {
        ours.push(embedded(ABILITIES));
    }
    packages.sort_by_key(rank);
    let mut parsed = Vec::new();
    for package in &packages {
        let is_deferred = options.defers_game_code && is_foreign && !package.own;
        let bodies = if is_deferred { Bodies::Deferred } else { Bodies::Parsed };
        parsed.push((rank(package), parse_package(package, bodies, cache, names, errors)));
    }
    names.start_provisional();
    for package in &ours {
        parsed.push((rank(package), parse_package(package, Bodies::Parsed, cache, names, errors)));
    }
    parsed.sort_by_key(|&(rank, _)| rank);
    let mut units: Vec<Unit> = parsed.into_iter().flat_map(|(_, units)| units).collect();

    if is_foreign {
        extend_engine(FALLBACKS, &mut units, names, errors);
    }
    extend_engine(ADDITIONS, &mut units, names, errors);
    extend_engine(SETTINGS, &mut units, names, errors);
    if is_foreign {
        add_scriptless_classes(&mut units, names, errors);
    }
    units
}

/// The key that sorts packages: `Core`, `Engine`, the game's other packages, and the user's.
fn rank(package: &Package) -> (usize, bool) {
    let position =
        ["Core", "Engine"].iter().position(|first| package.name.eq_ignore_ascii_case(first));
    (position.unwrap_or(2), package.own)
}

fn parse_package(
    package: &Package,
    bodies: Bodies,
    cache: &ParseCache,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Unit> {
    let name = names.intern(&package.name);
    let mut paster = Paster::new(&package.includes);
    let mut units = Vec::new();
    for source in &package.sources {
        let pasted = paster.paste(source, errors);
        let file = if let Some((file, its_errors)) = cache.files.get(&pasted.source.id) {
            errors.extend_from_slice(its_errors);
            file.clone()
        } else {
            let mut file = syntax::parse_file_with(bodies, &pasted.source, names, errors);
            file.is_partial |= !pasted.is_whole;
            Arc::new(file)
        };
        units.push(Unit::new(name, package.own, file, names));
    }
    units
}

/// Adds each file of one of our folders to the class of its name in `Engine`.
fn extend_engine(
    folder: &str,
    units: &mut Vec<Unit>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) {
    let engine = names.intern("Engine");
    for source in &embedded(folder).sources {
        let file = Arc::new(syntax::parse_file(source, names, errors));
        let extended = file.class().map(|class| class.name.name);
        match units.iter_mut().find(|unit| unit.package == engine && Some(unit.name) == extended) {
            Some(unit) => unit.files.push(file),
            None => units.push(Unit::new(engine, false, file, names)),
        }
    }
}

/// Adds the classes that a game has only in its C++: those that we know of, then opaque ones.
fn add_scriptless_classes(units: &mut Vec<Unit>, names: &mut Names, errors: &mut Vec<Diagnostic>) {
    let mut empty_class = |package: Name, class: &str, parent: &str, names: &mut Names| {
        let path = format!("{}/{class}.uc", names.text(package));
        let source = Source::new(path, format!("class {class} extends {parent};"));
        Unit::new(package, false, Arc::new(syntax::parse_file(&source, names, errors)), names)
    };
    for (package, class, parent) in SCRIPTLESS {
        let package = names.intern(package);
        let name = names.intern(class);
        // A class of that name in another package of the user's is a different class.
        let is_its_script =
            |unit: &Unit| unit.name == name && (unit.package == package || !unit.own);
        if !units.iter().any(is_its_script) {
            units.push(empty_class(package, class, parent, names));
        }
    }
    // Where the game itself is being checked, its packages are the user's own.
    let is_game_own = units.first().is_some_and(|core| core.own);
    for (class, package) in opaque::undeclared_types(units, |unit| is_game_own || !unit.own) {
        let class = names.text(class).to_owned();
        units.push(empty_class(package, &class, "Object", names));
    }
}

/// Whether a script that is built in beside `Core` and `Engine` spells `word` just so. In a stored
/// golden such a spelling may stand where the user's own does now.
pub fn spells(word: &str) -> bool {
    static WORDS: LazyLock<Set<&str>> = LazyLock::new(|| {
        let mut words = Set::from_iter([ABILITIES]);
        for (folder, _, text) in SCRIPTS {
            if FOLDERS_BESIDE_ENGINE.contains(folder) {
                let items = skim(text).filter(|&(item, _)| item != Item::String);
                words.extend(items.map(|(_, span)| &text[span.range()]));
            }
        }
        words
    });
    WORDS.contains(word)
}

/// The sources among `units` that are ours, where the engine is a game's.
pub fn sources_of_ours(units: &[Unit]) -> Set<SourceId> {
    let mut ours = Set::default();
    for file in units.iter().filter(|unit| !unit.own).flat_map(|unit| &unit.files) {
        let folder = file.source.path.split('/').next().unwrap_or_default();
        if FOLDERS_BESIDE_ENGINE.contains(&folder) {
            ours.insert(file.source.id);
        }
    }
    ours
}

/// Makes a game's `Actor.TriggerEvent` write an `event` line to the trace, as ours does, by putting
/// a call of our `TraceEvent` before its first statement.
pub fn trace_events(schema: &Schema, trees: &mut Trees<'_>) {
    let Some(actor) = schema.core.actor.filter(|_| schema.foreign_engine) else { return };
    let find = |name: &str| schema.find_function(actor, schema.names.find(name)?);
    let (Some(trigger), Some(tracer)) = (find("TriggerEvent"), find("TraceEvent")) else { return };
    let takes_name = schema[trigger].params.first().is_some_and(|param| param.ty == Type::Name);
    let is_ours = schema[tracer].flags.contains(Flags::ADDITION);
    if schema[trigger].class != actor || !takes_name || !is_ours {
        return;
    }
    let span = schema[trigger].origin.span;
    let arguments =
        vec![Argument::Value(TypedExpr::new(Kind::Local(LocalId(0)), Type::Name, span))];
    let call = Call { object: None, function: tracer, dispatch: Dispatch::Normal, arguments };
    let statement =
        Action::Eval(TypedExpr::new(Kind::Call(Box::new(call)), Type::Void, span)).at(span);
    trees.get_mut(trigger).statements.insert(0, statement);
}

/// Makes a package of the built-in scripts in one folder.
fn embedded(package: &str) -> Package {
    let files = SCRIPTS.iter().filter(|(owner, _, _)| *owner == package);
    let sources = files
        .map(|(_, class, text)| Source::decode(format!("{package}/{class}.uc"), text.as_bytes()));
    Package { own: false, ..Package::new(package, sources.collect()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This also holds for whatever word the built-in scripts gain, since only the list is exempt.
    #[test]
    fn no_built_in_word_outside_the_fixed_list_respells_a_users() {
        let mut fixed = Names::new();
        for word in FIXED_SPELLINGS.split_whitespace() {
            fixed.intern(word);
        }
        assert_eq!(
            FIXED_SPELLINGS.split_whitespace().count(),
            709,
            "stored goldens depend on the list"
        );
        let mut words = Vec::new();
        for (_, _, text) in SCRIPTS {
            let spans = skim(text).filter(|&(item, _)| item == Item::Word).map(|(_, span)| span);
            words.extend(spans.map(|span| text[span.range()].to_uppercase()));
        }
        words.retain(|word| fixed.find(word).is_none());
        assert!(words.iter().any(|word| word == "COOLDOWN"));

        let literals: String = words.iter().map(|word| format!("N = '{word}';\n")).collect();
        let script =
            format!("class Main extends Actor; function F() {{ local name N; {literals} }}");
        let mut names = Names::new();
        let package = Package::new("Demo", vec![Source::new("Main.uc", script)]);
        parse_with(
            vec![package],
            &ParseCache::empty(),
            Options::default(),
            &mut names,
            &mut Vec::new(),
        );
        // The user's script spells these itself, before its literals.
        words.retain(|word| !["MAIN", "F", "N", "DEMO"].contains(&word.as_str()));
        for word in &words {
            assert_eq!(names.text(names.find(word).unwrap()), word);
        }
    }
}
