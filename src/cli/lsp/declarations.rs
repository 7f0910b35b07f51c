//! Finds the declarations of a file, and the one that a place in it means.

use std::sync::Arc;

use gen_lsp_types::{CompletionItemKind, SymbolKind};

use super::outline::Outline;
use crate::compile::{Analysis, Declaration};
use crate::schema::{
    ClassId, EnumId, FieldId, FuncId, FunctionKind, Member, Origin, Schema, StateId, StructId, Type,
};
use crate::source::{Name, Source, SourceId, Span};

/// A script as it was analysed.
pub struct AnalysedFile<'a> {
    pub analysis: &'a Analysis,
    pub class: ClassId,
    /// The text that was compiled. It is that of `file`, or has that pasted into it.
    pub compiled: &'a Arc<Source>,
    pub file: &'a Arc<Source>,
}

/// The class that a file declares, or else one that includes the file.
pub fn class_of_file(schema: &Schema, path: &str) -> Option<ClassId> {
    schema
        .class_ids()
        .find(|&class| schema[schema[class].origin.source].file_called(path).is_some())
}

impl<'a> AnalysedFile<'a> {
    pub fn find(analysis: &'a Analysis, path: &str) -> Option<AnalysedFile<'a>> {
        let class = class_of_file(&analysis.schema, path)?;
        let compiled = &analysis.schema[analysis.schema[class].origin.source];
        Some(AnalysedFile { analysis, class, compiled, file: compiled.file_called(path)? })
    }

    /// What the word means that touches `offset` of the file.
    pub fn meaning_at(&self, offset: u32) -> Option<Declaration> {
        let outline = Outline::of(&self.file.text);
        let word = outline.word_at((offset as usize).min(outline.code.len()));
        let at = self.compiled.offsets_of(self.file, word.start).next()?;
        let schema = &*self.analysis.schema;
        let declared = || {
            let mut all = declared_in(self.analysis, self.compiled.id).into_iter();
            all.find(|declaration| declaration.origin(schema).span.start == at)
        };
        // A state is named by a literal, which means nothing to the compiler.
        let state = || {
            outline.code[..word.start as usize].strip_suffix('\'')?;
            let name = schema.names.find(self.file.slice(word))?;
            schema.find_state(self.class, name).map(Declaration::State)
        };
        self.analysis.declaration_at(self.compiled.id, at).or_else(declared).or_else(state)
    }

    /// Where in the file a place of the compiled text is, unless it is in another file.
    pub fn locate(&self, origin: Origin) -> Option<Span> {
        let (file, span) = self.compiled.locate(origin.span);
        (origin.source == self.compiled.id && file.path == self.file.path).then_some(span)
    }
}

/// Every declaration that has a name in a script, except for locals and labels.
pub fn all_declared(schema: &Schema) -> impl Iterator<Item = Declaration> {
    let ids = |count: usize| 0..count as u32;
    let is_named = |&id: &FuncId| {
        !matches!(schema[id].kind, FunctionKind::StateCode | FunctionKind::Condition)
    };
    let is_variable = |&id: &FieldId| !matches!(schema[id].ty, Type::Delegate(_));
    let tags =
        |id: EnumId| (0..schema[id].tags.len()).map(move |tag| Declaration::Tag(id, tag as u8));
    let members = schema.classes.iter().flat_map(|class| class.members.values());
    let constants = members.filter_map(|member| match member {
        Member::Const(_, _, origin) => Some(Declaration::Constant(*origin)),
        Member::Field(_) => None,
    });
    // The stand-in of a function that only states have comes before those, and has their place.
    let functions = ids(schema.functions.len()).rev().map(FuncId).filter(is_named);
    (schema.class_ids().map(Declaration::Class))
        .chain(ids(schema.structs.len()).map(StructId).map(Declaration::Struct))
        .chain(ids(schema.enums.len()).map(EnumId).map(Declaration::Enum))
        .chain(ids(schema.enums.len()).map(EnumId).flat_map(tags))
        .chain(ids(schema.fields.len()).map(FieldId).filter(is_variable).map(Declaration::Field))
        .chain(ids(schema.states.len()).map(StateId).map(Declaration::State))
        .chain(functions.map(Declaration::Function))
        .chain(constants)
}

/// The declarations of one compiled text, with its locals, in the order in which they stand.
pub fn declared_in(analysis: &Analysis, source: SourceId) -> Vec<Declaration> {
    let schema = &*analysis.schema;
    let mut all: Vec<Declaration> =
        all_declared(schema).filter(|it| it.origin(schema).source == source).collect();
    all.extend(locals_in(analysis, source).map(|(origin, _)| Declaration::Local(origin)));
    all.sort_by_key(|declaration| declaration.origin(schema).span);
    all.dedup_by_key(|declaration| declaration.origin(schema));
    all
}

/// The parameters and the locals that are declared in one compiled text, with their types.
pub fn locals_in(analysis: &Analysis, source: SourceId) -> impl Iterator<Item = (Origin, Type)> {
    let bodies = analysis.schema.functions.iter().zip(&analysis.trees);
    let here = bodies.filter(move |(function, _)| function.origin.source == source);
    let locals = here.flat_map(|(_, tree)| &tree.locals);
    locals.filter_map(move |local| Some((Origin { source, span: local.span? }, local.ty)))
}

/// A name as its declaration spells it.
pub fn spelling(schema: &Schema, declaration: Declaration) -> &str {
    let origin = declaration.origin(schema);
    schema[origin.source].slice(origin.span)
}

/// What a declaration is called in a list of symbols, in a list of completions, and as a token.
pub struct ProtocolKinds {
    pub symbol: SymbolKind,
    pub completion: CompletionItemKind,
    pub token: &'static str,
}

pub fn kinds(declaration: Declaration) -> ProtocolKinds {
    use {CompletionItemKind as Item, SymbolKind as Symbol};
    let (symbol, completion, token) = match declaration {
        Declaration::Class(_) => (Symbol::Class, Item::Class, "class"),
        Declaration::Struct(_) => (Symbol::Struct, Item::Struct, "struct"),
        Declaration::Enum(_) => (Symbol::Enum, Item::Enum, "enum"),
        Declaration::Tag(..) => (Symbol::EnumMember, Item::EnumMember, "enumMember"),
        Declaration::Field(_) | Declaration::CountedArray(_) => {
            (Symbol::Field, Item::Field, "property")
        }
        Declaration::Function(_) => (Symbol::Method, Item::Method, "method"),
        Declaration::State(_) => (Symbol::Namespace, Item::Module, "namespace"),
        Declaration::Constant(_) => (Symbol::Constant, Item::Constant, "macro"),
        Declaration::Local(_) => (Symbol::Variable, Item::Variable, "variable"),
        Declaration::Label(_) => (Symbol::Key, Item::Reference, "label"),
    };
    ProtocolKinds { symbol, completion, token }
}

/// The declarations that must have the same name as this one: a function or a state, with all that
/// override it or that it overrides. Anything else stands alone.
pub fn family(schema: &Schema, declaration: Declaration) -> Vec<Declaration> {
    let Some((name, class)) = overridable(schema, declaration) else { return vec![declaration] };
    let mut namesakes: Vec<(Declaration, ClassId)> = Vec::new();
    for other in all_declared(schema) {
        if let Some((other_name, declarer)) = overridable(schema, other)
            && other_name == name
        {
            namesakes.push((other, declarer));
        }
    }
    // The family is all that descend from the first ancestor to declare the name.
    let declares = |&class: &ClassId| namesakes.iter().any(|&(_, declarer)| declarer == class);
    let root = schema.ancestry(class).filter(declares).last().unwrap_or(class);
    namesakes.retain(|&(_, declarer)| schema.descends(declarer, root));
    namesakes.into_iter().map(|(member, _)| member).collect()
}

/// A name that a subclass can override. A function and a state of one name are unrelated.
#[derive(PartialEq)]
enum OverridableName {
    Function(Name),
    State(Name),
}

/// The name of a function or a state, and the class that declares it. A delegate's binding counts
/// as its function.
fn overridable(schema: &Schema, declaration: Declaration) -> Option<(OverridableName, ClassId)> {
    use OverridableName::{Function, State};
    match declaration {
        Declaration::Function(id) => Some((Function(schema[id].name), schema[id].class)),
        Declaration::State(id) => Some((State(schema[id].name), schema[id].class)),
        Declaration::Field(id) => match schema[id].ty {
            Type::Delegate(function) => Some((Function(schema[function].name), schema[id].class)),
            _ => None,
        },
        _ => None,
    }
}
