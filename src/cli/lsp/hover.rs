//! Describes a declaration: in a hover, and in the help for a call's arguments.

use gen_lsp_types::{self as lsp, TextDocumentPositionParams};

use super::cursor::Cursor;
use super::declarations::{locals_in, spelling};
use super::workspace::Workspace;
use super::{machines, navigation};
use crate::compile::{Analysis, Declaration};
use crate::schema::{FieldId, Flags, FuncId, FunctionKind, Origin, Schema};

/// The most lines of comment that are shown. Some files begin with a whole licence.
const COMMENT_LINES_MAX: usize = 40;

pub fn hover(workspace: &Workspace, at: TextDocumentPositionParams) -> Option<lsp::Hover> {
    let (analysis, declaration) = navigation::meaning(workspace, &at)?;
    let schema = &*analysis.schema;
    let mut paragraphs = vec![code_block(&signature(analysis, declaration))];
    let (class, rule) = match declaration {
        Declaration::Field(id) => (Some(schema[id].class), schema[id].rule),
        Declaration::Function(id) => (Some(schema[id].class), schema[id].rule),
        Declaration::State(id) => (Some(schema[id].class), None),
        _ => (None, None),
    };
    if let Some(class) = class {
        // A member of a struct is not among its class's fields.
        let is_it = |&id: &FieldId| declaration == Declaration::Field(id);
        let is_actor_variable = schema.is_actor(class) && schema[class].fields.iter().any(is_it);
        let phrase = match machines::phrase(analysis, declaration) {
            Some(phrase) => format!(": **{phrase}**"),
            None if is_actor_variable => ": **not replicated**".to_owned(),
            None => String::new(),
        };
        paragraphs.push(format!("In `{}`{phrase}.", schema.class_name(class)));
    }
    if let Some(rule) = rule {
        let how = if schema[rule].reliable { "reliable" } else { "unreliable" };
        paragraphs.push(code_block(&format!("{how} if ({})", machines::condition(schema, rule))));
    }
    paragraphs.extend(documentation(schema, declaration).as_deref().map(escaped));
    let text =
        lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value: paragraphs.join("\n\n") };
    Some(lsp::Hover { contents: lsp::Contents::MarkupContent(text), range: None })
}

pub fn signature_help(
    workspace: &Workspace,
    at: TextDocumentPositionParams,
) -> Option<lsp::SignatureHelp> {
    let cursor = Cursor::at(workspace, &at)?;
    let (bracket, argument) = cursor.outline.open_call(cursor.offset)?;
    let end = cursor.outline.code[..bracket].trim_end().len();
    let callee = cursor.chain_before(end)?;
    let Declaration::Function(id) = cursor.probe(&format!("{callee}()"))?.1? else { return None };

    let schema = &*cursor.analysis.schema;
    let label = header(schema, id);
    let list = label.split_once('(')?.1.trim_end_matches(')');
    let parameter = |text: &str| lsp::ParameterInformation {
        label: lsp::ParameterInformationLabel::String(text.to_owned()),
        documentation: None,
    };
    let signature = lsp::SignatureInformation {
        parameters: Some(list.split(", ").filter(|it| !it.is_empty()).map(parameter).collect()),
        documentation: documentation(schema, Declaration::Function(id))
            .map(lsp::Documentation::String),
        active_parameter: None,
        label,
    };
    Some(lsp::SignatureHelp {
        signatures: vec![signature],
        active_signature: Some(0),
        active_parameter: Some(lsp::ActiveParameter::Int(argument)),
    })
}

/// A function's header, with the modifiers that an override should repeat.
pub fn header(schema: &Schema, id: FuncId) -> String {
    let word = |flag: Flags, word| if schema[id].flags.contains(flag) { word } else { "" };
    let is_predicted = schema[id].flags.contains(Flags::PREDICTED);
    let simulated = if is_predicted { "" } else { word(Flags::SIMULATED, "simulated ") };
    format!("{}{simulated}{}", word(Flags::EXEC, "exec "), schema.declaration(id))
}

/// A declaration in one line, as a script would write it.
pub fn signature(analysis: &Analysis, declaration: Declaration) -> String {
    let schema = &*analysis.schema;
    let name = spelling(schema, declaration);
    let as_written = |origin: Origin| {
        let (file, line) = schema[origin.source].file_and_line(origin.span.start);
        file.slice(file.line_span(line)).split(';').next().unwrap_or_default().trim().to_owned()
    };
    match declaration {
        Declaration::Class(id) => {
            let parent = schema[id].parent.map(|it| format!(" extends {}", schema.class_name(it)));
            format!(
                "class {}.{name}{}",
                schema.text(schema[id].package),
                parent.unwrap_or_default()
            )
        }
        Declaration::Struct(_) => format!("struct {name}"),
        Declaration::Enum(_) => format!("enum {name}"),
        Declaration::Tag(id, value) => format!("{}.{name} = {value}", schema.text(schema[id].name)),
        Declaration::Field(id) => format!("var {} {name}", schema.type_name(schema[id].ty)),
        Declaration::Function(id) if schema[id].kind == FunctionKind::Function => {
            header(schema, id)
        }
        Declaration::Function(id) => as_written(schema[id].origin),
        Declaration::State(id) if schema[id].flags.contains(Flags::SIMULATED) => {
            format!("simulated state {name}")
        }
        Declaration::State(_) => format!("state {name}"),
        Declaration::Local(origin) => {
            match locals_in(analysis, origin.source).find(|it| it.0 == origin) {
                Some((_, ty)) => format!("local {} {name}", schema.type_name(ty)),
                None => format!("local {name}"),
            }
        }
        Declaration::Label(_) => format!("{name}:"),
        Declaration::Constant(origin) | Declaration::CountedArray(origin) => as_written(origin),
    }
}

/// The comment of a declaration. An override that has none gets that of what it overrides.
fn documentation(schema: &Schema, declaration: Declaration) -> Option<String> {
    let Declaration::Function(id) = declaration else {
        return comment_at(schema, declaration.origin(schema));
    };
    let mut declarations = std::iter::successors(Some(id), |&id| schema[id].overrides);
    declarations.find_map(|id| comment_at(schema, schema[id].origin))
}

/// The comment at the end of the line of `origin`, or else the one directly above that line.
fn comment_at(schema: &Schema, origin: Origin) -> Option<String> {
    let (file, span) = schema[origin.source].locate(origin.span);
    let line = file.line_span(file.line(span.start));
    let mut lines = Vec::new();
    if let Some((_, comment)) = file.slice(span.to(line)).split_once("//") {
        lines.push(comment);
    } else {
        let mut is_in_block = false;
        for text in file.text[..line.start as usize].lines().rev().take(COMMENT_LINES_MAX) {
            let text = text.trim();
            is_in_block |= text.ends_with("*/") && (text.starts_with("/*") || !text.contains("/*"));
            if !is_in_block && !text.starts_with("//") {
                break;
            }
            lines.insert(0, text);
            is_in_block &= !text.contains("/*");
        }
    }
    let decoration = ['/', '*', '=', '-', ' ', '\t'];
    let lines = lines.iter().map(|line| line.trim_matches(decoration));
    let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    Some(text).filter(|text| !text.is_empty())
}

/// Markdown for code. Its lines are joined, so that none of them can end the block.
fn code_block(code: &str) -> String {
    let line = code.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("~~~unrealscript\n{}\n~~~", line.trim_start_matches('~'))
}

/// Markdown that shows `text` as it is.
fn escaped(text: &str) -> String {
    let mut markdown = String::new();
    for letter in text.chars() {
        if "\\`*_[]<>&#!|~".contains(letter) {
            markdown.push('\\');
        }
        markdown.push(letter);
    }
    markdown
}
