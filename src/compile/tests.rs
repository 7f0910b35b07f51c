//! What an [`Analysis`] knows, and what marked code has. Diagnostics and running are tested
//! through the command, in `tests/`.

use std::sync::Arc;

use super::analysis::Analysis;
use super::references::Declaration;
use super::tree::Action;
use super::{Options, Package, analyse, compile, emit};
use crate::schema::{FuncId, Member, Op, Origin, Schema, Type};
use crate::source::{Source, Span};
use crate::syntax::skim::{Item, skim};

/// A class that has each kind of declaration, and uses each in every way that the language has. The
/// tests count its lines.
const LAMP: &str = "class Lamp extends Actor;
const SLOTS = 4;
enum ELampMode { MODE_Off, MODE_On };
struct Bulb { var int Watts; };
struct Spotlight extends Bulb { var Lamp.ELampMode Beam; };
var byte Marks[ArrayCount(Bulbs)], PerMode[ELampMode.EnumCount];
var Spotlight Bulbs[SLOTS];
var ELampMode Mode;
var class<Lamp> Twin;
replication { reliable if (Role == ROLE_Authority) Mode, Flash; }
delegate OnLit();
simulated function Flash();
final operator(20) int Plus(int Left, int Right) { return Left + Right; }
function int Total(int Extra)
{
    local int Index, Sum;

    for (Index = 0; Index < SLOTS; Index++)
        Sum += Bulbs[Index].Watts Plus Extra;
    switch (Mode) { case MODE_Off: goto Done; }
    if (Lamp(Owner).Mode == ELampMode.MODE_On || Mode == Lamp.ELampMode.MODE_On)
        OnLit = Flash;
    Twin = class<Lamp>(class'Lamp');
    Log(GetEnum(enum'ELampMode', Twin.default.Mode));
    Super(Actor).Tick(0);
Done:
    return Sum;
}
state Dark { ignores Flash; }
state Broken extends Dark
{
Begin:
    Sleep(Total(1));
}
defaultproperties
{
    Mode=1
}";

fn analyse_lamp(text: &str, options: Options) -> (Analysis, Arc<Source>) {
    let source = Source::new("Lamp.uc", text);
    let analysis = analyse(vec![Package::new("Demo", vec![source.clone()])], options);
    (analysis.unwrap(), source)
}

fn with_references() -> Options {
    Options { references: true, ..Options::default() }
}

fn function(schema: &Schema, path: &str) -> FuncId {
    let mut ids = (0..schema.functions.len() as u32).map(FuncId);
    ids.find(|&id| schema.function_path(id) == path).unwrap()
}

/// Where the name of each declaration stands.
fn declared_names(analysis: &Analysis) -> Vec<Origin> {
    let schema = &*analysis.schema;
    let mut origins = Vec::new();
    for class in &schema.classes {
        origins.push(class.origin);
        for member in class.members.values() {
            if let Member::Const(_, _, origin) = member {
                origins.push(*origin);
            }
        }
    }
    for declared in &schema.enums {
        origins.push(declared.origin);
        origins.extend(declared.tag_spans.iter().map(|&span| Origin { span, ..declared.origin }));
    }
    origins.extend(schema.structs.iter().map(|declared| declared.origin));
    origins.extend(schema.fields.iter().map(|declared| declared.origin));
    origins.extend(schema.states.iter().map(|declared| declared.origin));
    for (declared, tree) in schema.functions.iter().zip(&analysis.trees) {
        origins.push(declared.origin);
        let locals = tree.locals.iter().filter_map(|local| local.span);
        origins.extend(locals.map(|span| Origin { span, ..declared.origin }));
    }
    origins
}

#[test]
fn every_word_is_a_keyword_a_declaration_or_a_use_of_one_with_its_name() {
    const KEYWORDS: &str = "class extends const enum struct var byte int float bool string name \
        array ArrayCount EnumCount replication reliable unreliable if else delegate simulated \
        function event final static native operator preoperator postoperator return local for \
        foreach while do until switch case default goto break continue stop assert Super Global \
        Self None True False new state auto ignores Begin Done out optional coerce skip iterator \
        latent singular exec private protected abstract transient config globalconfig localized \
        predicted repnotify placeable notplaceable vect rot Length Insert Remove";
    let (analysis, _) = analyse_lamp(LAMP, with_references());
    assert!(!analysis.has_errors(), "{:?}", analysis.diagnostics);
    let schema = &*analysis.schema;
    let declared = declared_names(&analysis);
    let mut unexplained = Vec::new();
    let mut uses = 0;
    // The built-in classes are most of the text.
    for source in schema.sources.values() {
        let mut previous = "";
        for (_, span) in skim(&source.text).filter(|&(item, _)| item == Item::Word) {
            let word = source.slice(span);
            if word == "defaultproperties" {
                break;
            }
            let is_category =
                previous == "var" && source.text[..span.start as usize].ends_with('(');
            let is_header = previous == "class" || previous == "extends";
            previous = word;
            if let Some(target) = analysis.declaration_at(source.id, span.start) {
                let origin = target.origin(schema);
                let declared_name = schema[origin.source].slice(origin.span);
                assert!(declared_name.eq_ignore_ascii_case(word), "{word}");
                uses += 1;
                continue;
            }
            let is_explained = word.starts_with(|first: char| first.is_ascii_digit())
                || is_category
                || (is_header
                    && ["Additions/", "Settings/"].iter().any(|it| source.path.starts_with(it)))
                || KEYWORDS.split_whitespace().any(|keyword| keyword.eq_ignore_ascii_case(word))
                || declared.contains(&Origin { source: source.id, span });
            if !is_explained {
                unexplained.push(format!("{}:{} {word}", source.path, source.line(span.start)));
            }
        }
    }
    assert_eq!(unexplained, [""; 0]);
    assert!(uses > 1000, "{uses}");
}

#[test]
fn the_uses_of_a_variable_include_sizes_replication_and_defaults() {
    let (analysis, source) = analyse_lamp(LAMP, with_references());
    let lines_using = |declaration: &str, name: &str| {
        let start = LAMP.find(declaration).unwrap() + declaration.find(name).unwrap();
        let origin = Origin { source: source.id, span: Span::from(start..start + name.len()) };
        let references = analysis.references.iter();
        let uses = references.filter(|used| used.target.origin(&analysis.schema) == origin);
        uses.map(|used| source.line(used.at.span.start)).collect::<Vec<_>>()
    };
    assert_eq!(lines_using(" Mode;", "Mode"), [10, 20, 21, 21, 24, 37]);
    assert_eq!(lines_using("Spotlight Bulbs", "Bulbs"), [6, 19]);
    assert_eq!(lines_using("Index, Sum", "Sum"), [19, 27]);
    assert_eq!(lines_using("Done:", "Done"), [20]);
}

#[test]
fn an_analysis_survives_errors_and_gives_no_program() {
    let broken = LAMP
        .replace("Sum += ", "Nope(); Sum += ")
        .replace("var ELampMode", "var int 5;\nvar ELampMode");
    let (analysis, source) = analyse_lamp(&broken, with_references());
    assert_eq!(analysis.diagnostics.len(), 2, "{:?}", analysis.diagnostics);
    let watts = broken.find("Watts Plus").unwrap() as u32;
    assert!(matches!(analysis.declaration_at(source.id, watts), Some(Declaration::Field(_))));
    let (program, diagnostics) = emit(analysis);
    assert!(program.is_none() && diagnostics.len() == 2);
}

#[test]
fn a_variable_named_like_a_shared_tag_can_be_compared_with_a_shared_tag() {
    let main = "class Main extends Actor;
        var Door.EDoor Open;
        function bool IsShut() { return Open == Shut; }";
    let sources = vec![
        Source::new("Door.uc", "class Door extends Object; enum EDoor { Open, Shut };"),
        Source::new("Gate.uc", "class Gate extends Object; enum EGate { Open, Shut };"),
        Source::new("Main.uc", main),
    ];
    let analysis = analyse(vec![Package::new("Demo", sources)], Options::default()).unwrap();
    assert!(!analysis.has_errors(), "{:?}", analysis.diagnostics);
    assert!(!analysis.trees[function(&analysis.schema, "Main.IsShut").0 as usize].is_faulty);
}

#[test]
fn a_statement_has_its_span() {
    let (analysis, source) = analyse_lamp(LAMP, Options::default());
    let tree = &analysis.trees[function(&analysis.schema, "Lamp.Total").0 as usize];
    let Action::Loop { body, .. } = &tree.statements[1].action else { panic!("not the loop") };
    assert_eq!(source.slice(body[0].span), "Sum += Bulbs[Index].Watts Plus Extra;");
    assert_eq!(source.slice(tree.statements.last().unwrap().span), "return Sum;");
}

#[test]
fn a_body_can_be_checked_again_alone() {
    let (analysis, _) = analyse_lamp(LAMP, Options::default());
    let check = |path: &str, from: &str, to: &str| {
        let edited = Source::new("Lamp.uc", format!("// Moved down.\n{}", LAMP.replace(from, to)));
        analysis.check_again(function(&analysis.schema, path), &edited)
    };
    let mistakes = check("Lamp.Total", "return Sum;", "return Fresh;").unwrap();
    let said: Vec<String> = mistakes.iter().map(ToString::to_string).collect();
    assert_eq!(said, ["Lamp.uc:28:12: there is no variable `Fresh`"]);
    assert!(check("Lamp.Total", "return Sum;", "return Extra;").unwrap().is_empty());

    // The mistake is in another body.
    assert!(check("Lamp.Broken", "return Sum;", "return Fresh;").unwrap().is_empty());
    assert_eq!(check("Lamp.Broken", "Total(1)", "Total()").unwrap().len(), 1);
    assert_eq!(check("Lamp.Plus", "Left + Right", "Left + Up").unwrap().len(), 1);
    assert!(check("Lamp.Total", "int Extra", "int Extra, int More").is_none());
}

#[test]
fn only_marked_code_has_marks_and_the_names_of_locals() {
    let source = Source::new("Lamp.uc", LAMP);
    let program = |marks: bool| {
        let options = Options { marks, ..Options::default() };
        compile(vec![Package::new("Demo", vec![source.clone()])], options).program.unwrap()
    };
    let plain = program(false);
    assert!(
        plain.locals.is_empty() && plain.compiled_code().all(|code| !code.ops.contains(&Op::Mark))
    );

    let marked = program(true);
    let total = function(&marked.schema, "Lamp.Total");
    let code = marked.code(total);
    let marks = code.ops.iter().zip(&code.sites).filter(|(op, _)| **op == Op::Mark);
    let mut lines: Vec<u32> = marks.map(|(_, site)| source.line(site.span.start)).collect();
    lines.sort_unstable();
    lines.dedup();
    assert_eq!(lines, [18, 19, 20, 21, 22, 23, 24, 25, 27]);

    let locals = marked.locals[total.0 as usize].iter();
    let locals: Vec<_> =
        locals.map(|local| (marked.schema.text(local.name), local.ty, local.register)).collect();
    assert_eq!(locals, [("Extra", Type::Int, 1), ("Index", Type::Int, 2), ("Sum", Type::Int, 3)]);
}
