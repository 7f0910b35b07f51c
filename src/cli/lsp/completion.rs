//! Offers the words that can stand at the cursor.
//!
//! What is wanted there is read from the text before the [`Cursor`]. The candidates come from the
//! last analysis, and the type before a `.` from checking that piece of text alone.

use gen_lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, TextDocumentPositionParams,
};

use super::cursor::Cursor;
use super::declarations::{kinds, spelling};
use super::hover::{header, signature};
use super::outline::{has_word, word_at, words};
use super::positions::offset_of;
use super::scenarios;
use super::workspace::Workspace;
use crate::compile::{Analysis, Declaration};
use crate::schema::{ClassId, Flags, FuncId, Member, Schema, StateId, Type};
use crate::source::{Set, Span};

/// The most words in one answer. The editor asks again as more is typed.
const ITEMS_MAX: usize = 300;

const STATEMENT_WORDS: &str = "if else for foreach while do until switch case break continue \
    return goto local None Self Super Global default true false";
const DECLARATION_WORDS: &str = "var const enum struct function event state simulated predicted \
    static final exec auto config replication defaultproperties";
const TYPE_WORDS: &str = "bool byte int float string name vector rotator array class";

/// The words found so far that fit what has been typed, nearest first.
pub struct Candidates<'a> {
    pub analysis: Option<&'a Analysis>,
    typed: String,
    seen: Set<String>,
    items: Vec<CompletionItem>,
}

pub fn complete(workspace: &Workspace, at: TextDocumentPositionParams) -> Option<CompletionList> {
    let document = workspace.document(&at.text_document.uri)?;
    let offset = offset_of(&document.source, at.position) as usize;
    let (typed, _) = word_at(&document.source.text[..offset], offset);
    let mut candidates = Candidates {
        analysis: document.project.and_then(|index| workspace.projects[index].analysis.as_ref()),
        typed: typed.to_ascii_lowercase(),
        seen: Set::default(),
        items: Vec::new(),
    };
    match Cursor::at(workspace, &at) {
        Some(cursor) => candidates.add_for(&cursor),
        None if document.is_scenario() => {
            scenarios::add_candidates(document, offset, &mut candidates)
        }
        None => {}
    }
    Some(CompletionList {
        is_incomplete: true,
        items: candidates.items,
        ..CompletionList::default()
    })
}

impl Candidates<'_> {
    fn add_for(&mut self, cursor: &Cursor<'_>) {
        let (schema, outline) = (&*cursor.analysis.schema, &cursor.outline);
        let start = cursor.offset - self.typed.len();
        let before = &outline.code[..start];
        let line = &cursor.text[cursor.text[..start].rfind('\n').map_or(0, |at| at + 1)..start];
        // Nothing is offered in a comment or a string, whose letters the outline has masked.
        let is_masked = !outline.code[start..cursor.offset].eq_ignore_ascii_case(&self.typed);
        if is_masked || (line.contains("//") && self.typed.is_empty()) {
            return;
        }
        if before.ends_with('\'') {
            self.add_for_literal(cursor, start - 1);
        } else if cursor.around.is_in_defaults {
            self.add_for_default(cursor, line);
        } else if before.ends_with('.') {
            self.add_after_dot(cursor, start - 1);
        } else if outline.word_before(start).eq_ignore_ascii_case("goto") {
            self.add_labels(cursor, cursor.around.body);
        } else if cursor.around.body.is_some() || cursor.around.is_in_replication {
            let params = cursor.function.iter().flat_map(|&id| &schema[id].params);
            for name in params.map(|param| schema.text(param.name)).chain(local_names(cursor)) {
                self.add_word(name, CompletionItemKind::Variable);
            }
            let state = cursor.function.and_then(|id| schema[id].state);
            self.add_functions(schema, cursor.class, state, |_| true);
            self.add_variables(schema, cursor.class);
            self.add_keywords(STATEMENT_WORDS);
            self.add_types(schema, cursor.class);
        } else {
            self.add_for_declaration(cursor, line);
        }
    }

    /// Offers the names that can follow an opening `'`, which is at `quote`.
    fn add_for_literal(&mut self, cursor: &Cursor<'_>, quote: usize) {
        let (schema, outline) = (&*cursor.analysis.schema, &cursor.outline);
        let call = outline.open_call(quote);
        let (callee, argument) = match call {
            Some((bracket, argument)) => (outline.word_before(bracket), argument),
            None => (outline.word_before(quote), 0),
        };
        if outline.word_before(quote).eq_ignore_ascii_case("class") {
            return self.add_classes(schema, None);
        }
        match (callee.to_ascii_lowercase().as_str(), argument) {
            ("gotostate" | "isinstate", 0) => self.add_states(schema, cursor.class),
            ("gotostate", _) => {
                // The second argument is a label of the state that the first one names.
                let bracket = call.map_or(0, |(bracket, _)| bracket);
                let name = words(&outline.code[bracket..quote]).next();
                let state =
                    name.and_then(|it| schema.find_state(cursor.class, schema.names.find(it)?));
                for code in schema.chain(state).filter_map(|state| schema[state].code) {
                    for &(label, _) in &cursor.analysis.trees[code.0 as usize].state_labels {
                        self.add_word(schema.text(label), CompletionItemKind::Reference);
                    }
                }
            }
            ("goto", _) => self.add_labels(cursor, cursor.around.body),
            ("isa", _) => self.add_classes(schema, None),
            ("enable" | "disable", _) => self.add_functions(schema, cursor.class, None, |_| true),
            _ => {}
        }
    }

    /// In `defaultproperties`, offers the variables of the class or of the open subobject, and
    /// after `=` their values. `line` is what stands before the word on its line.
    fn add_for_default(&mut self, cursor: &Cursor<'_>, line: &str) {
        let schema = &*cursor.analysis.schema;
        let before = cursor.outline.code[..cursor.offset].to_ascii_lowercase();
        let subobject = before.rsplit_once("begin object").map(|it| it.1);
        let subobject = subobject.filter(|rest| !rest.contains("end object")).and_then(|rest| {
            let name = words(rest).skip_while(|&word| word != "class").nth(1)?;
            schema.class_by_path(name, Some(cursor.class))
        });
        let class = subobject.unwrap_or(cursor.class);
        let Some((key, _)) = line.split_once('=') else {
            return self.add_properties(schema, class);
        };
        if let Some(field) = words(key).next().and_then(|name| schema.find_property(class, name)) {
            self.add_values(schema, schema[field].ty.item());
        }
    }

    /// Offers the words that a value of this type is written with.
    pub fn add_values(&mut self, schema: &Schema, ty: Type) {
        match ty {
            Type::Bool => self.add_keywords("True False"),
            Type::Class(base) => self.add_classes(schema, Some(base)),
            Type::Struct(id) => {
                self.add_all(schema[id].fields.iter().copied().map(Declaration::Field))
            }
            Type::Enum(id) => {
                self.add_all((0..schema[id].tags.len()).map(|tag| Declaration::Tag(id, tag as u8)))
            }
            _ => {}
        }
    }

    /// Offers the members of what stands before the `.` at `dot`. It gives `None` if it cannot tell
    /// what that is.
    fn add_after_dot(&mut self, cursor: &Cursor<'_>, dot: usize) -> Option<()> {
        let schema = &*cursor.analysis.schema;
        let chain = cursor.chain_before(cursor.outline.code[..dot].trim_end().len())?;
        let (owner, last) = chain.rsplit_once('.').unwrap_or(("Self", chain));
        let class_of = |expression: &str| match cursor.probe(expression)?.0 {
            Type::Object(class) | Type::Class(class) => Some(class),
            _ => None,
        };
        let state = cursor.function.and_then(|id| schema[id].state);
        if let Some((word, name)) = chain.strip_suffix(')').and_then(|call| call.split_once('('))
            && word.eq_ignore_ascii_case("Super")
            && let Some(ancestor) = schema.class_by_path(name.trim(), Some(cursor.class))
        {
            self.add_functions(schema, ancestor, None, |_| true);
            return Some(());
        }
        match last.to_ascii_lowercase().as_str() {
            "default" => self.add_properties(schema, class_of(owner)?),
            "static" => {
                self.add_functions(schema, class_of(owner)?, None, |it| it.contains(Flags::STATIC))
            }
            "super" => self.add_functions(schema, schema[cursor.class].parent?, state, |_| true),
            "global" => self.add_functions(schema, cursor.class, None, |_| true),
            _ => match cursor.probe(chain)?.0 {
                Type::Object(class) => {
                    self.add_variables(schema, class);
                    self.add_functions(schema, class, None, |_| true);
                    self.add_keywords("default static");
                }
                Type::Class(_) => self.add_keywords("default static"),
                Type::Array(_) => self.add_keywords("Length Insert Remove"),
                ty @ Type::Struct(_) => self.add_values(schema, ty),
                _ => self.add_inside_type(schema, chain)?,
            },
        }
        Some(())
    }

    /// After the name of a type, offers the tags of an enum, or the types that a class declares.
    fn add_inside_type(&mut self, schema: &Schema, name: &str) -> Option<()> {
        if let Some(class) = schema.class_by_path(name, None) {
            let types = schema[class].types.values();
            self.add_all(types.filter_map(|&ty| Declaration::of_type(schema, ty)));
        }
        for &ty in schema.types_by_name.get(&schema.names.find(name)?)? {
            self.add_values(schema, ty);
        }
        Some(())
    }

    /// Offers what can stand outside all code. There the name of an inherited function gives the
    /// header of an override.
    fn add_for_declaration(&mut self, cursor: &Cursor<'_>, line: &str) {
        let schema = &*cursor.analysis.schema;
        let previous = words(line).last().unwrap_or_default().to_ascii_lowercase();
        if previous == "state" || (previous == "extends" && has_word(line, "state")) {
            return self.add_states(schema, cursor.class);
        }
        if previous == "extends" {
            return self.add_classes(schema, None);
        }
        let has_keyword = previous == "function" || previous == "event";
        let parent = if cursor.around.state.is_some() {
            Some(cursor.class)
        } else {
            schema[cursor.class].parent
        };
        let sealed = Flags::FINAL | Flags::PRIVATE;
        for id in parent.iter().flat_map(|&parent| functions_of(schema, parent, None)) {
            if (has_keyword || previous.is_empty())
                && !schema[id].flags.intersects(sealed)
                && let Some(item) = self.add(Declaration::Function(id))
            {
                let whole = header(schema, id);
                let rest = whole.split_once("function ").filter(|_| has_keyword).map(|it| it.1);
                item.insert_text = Some(rest.unwrap_or(&whole).to_owned());
            }
        }
        self.add_keywords(DECLARATION_WORDS);
        self.add_types(schema, cursor.class);
    }

    fn add_labels(&mut self, cursor: &Cursor<'_>, body: Option<Span>) {
        for label in body.iter().flat_map(|&body| cursor.outline.labels(body)) {
            self.add_word(label, CompletionItemKind::Reference);
        }
    }

    fn add_states(&mut self, schema: &Schema, class: ClassId) {
        self.add_all(schema[class].states.values().map(|&(state, _)| Declaration::State(state)));
    }

    pub fn add_properties(&mut self, schema: &Schema, class: ClassId) {
        let fields = schema.ancestry(class).flat_map(|class| &schema[class].fields);
        self.add_all(fields.copied().map(Declaration::Field));
    }

    fn add_variables(&mut self, schema: &Schema, class: ClassId) {
        self.add_properties(schema, class);
        for member in schema.ancestry(class).flat_map(|class| schema[class].members.values()) {
            if let Member::Const(_, _, origin) = member {
                self.add(Declaration::Constant(*origin));
            }
        }
    }

    fn add_functions(
        &mut self,
        schema: &Schema,
        class: ClassId,
        state: Option<StateId>,
        is_wanted: fn(Flags) -> bool,
    ) {
        let functions = functions_of(schema, class, state).into_iter();
        self.add_all(
            functions.filter(|&id| is_wanted(schema[id].flags)).map(Declaration::Function),
        );
    }

    /// Types, and the tags of the enums among them.
    fn add_types(&mut self, schema: &Schema, class: ClassId) {
        self.add_keywords(TYPE_WORDS);
        for class in schema.ancestry(class) {
            self.add_all(
                schema[class].types.values().filter_map(|&ty| Declaration::of_type(schema, ty)),
            );
            self.add_all(schema[class].tags.values().map(|&(id, tag)| Declaration::Tag(id, tag)));
        }
        self.add_classes(schema, None);
    }

    /// The classes that descend from `base`, or all. The user's come first.
    pub fn add_classes(&mut self, schema: &Schema, base: Option<ClassId>) {
        let fits = |&class: &ClassId| base.is_none_or(|base| schema.descends(class, base));
        let mut classes: Vec<ClassId> = schema.class_ids().filter(fits).collect();
        classes.sort_by_key(|&class| !schema[class].own);
        self.add_all(classes.into_iter().map(Declaration::Class));
    }

    fn add_keywords(&mut self, list: &str) {
        for word in list.split_whitespace() {
            self.add_word(word, CompletionItemKind::Keyword);
        }
    }

    fn add_all(&mut self, declarations: impl Iterator<Item = Declaration>) {
        for declaration in declarations {
            self.add(declaration);
        }
    }

    fn add(&mut self, declaration: Declaration) -> Option<&mut CompletionItem> {
        let analysis = self.analysis?;
        let word = spelling(&analysis.schema, declaration);
        let item = self.add_word(word, kinds(declaration).completion)?;
        item.detail = Some(signature(analysis, declaration));
        Some(item)
    }

    /// Adds a word if it has what was typed in it, and no nearer declaration has taken it.
    pub fn add_word(
        &mut self,
        word: &str,
        kind: CompletionItemKind,
    ) -> Option<&mut CompletionItem> {
        let lowered = word.to_ascii_lowercase();
        // A bool is found with or without its `b`. Only longer input is looked for inside words.
        let fits = match lowered.find(&self.typed) {
            Some(at) => at <= usize::from(word.starts_with('b')) || self.typed.len() > 2,
            None => false,
        };
        if !fits || self.items.len() >= ITEMS_MAX || !self.seen.insert(lowered) {
            return None;
        }
        let item = CompletionItem {
            label: word.to_owned(),
            kind: Some(kind),
            sort_text: Some(format!("{:03}", self.items.len())),
            ..CompletionItem::default()
        };
        self.items.push(item);
        self.items.last_mut()
    }
}

/// The functions of a state and of a class, the nearest declarations first.
fn functions_of(schema: &Schema, class: ClassId, state: Option<StateId>) -> Vec<FuncId> {
    let of_states = schema.chain(state).flat_map(|state| schema[state].functions.values());
    let mut all: Vec<FuncId> = of_states.copied().collect();
    for class in schema.ancestry(class) {
        let start = all.len();
        all.extend(schema[class].functions.values());
        all[start..].sort_unstable();
    }
    all
}

/// In `local int A, B[2];` each name is the last word before a comma or the end, brackets aside.
fn local_names<'c>(cursor: &'c Cursor<'_>) -> impl Iterator<Item = &'c str> {
    let declarators = cursor.locals.iter().flat_map(|statement| statement.split(','));
    declarators.filter_map(|declarator| words(declarator.split('[').next()?).last())
}
