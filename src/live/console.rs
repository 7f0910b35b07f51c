//! Runs the lines that are typed at a real server or client.
//!
//! A line is script if it compiles, and otherwise the game's commands. Only what is neither can be
//! one of this console's own commands, so that none of those hides an `exec` function.
//!
//! Script can name any actor or player that the machine has at that moment.

use std::path::PathBuf;
use std::sync::Arc;

use super::LiveReport;
use crate::compile::{Chunk, ChunkKind, Externs};
use crate::heap::ObjId;
use crate::hosted::{check_commands, similar_command};
use crate::scenario::{Director, Plan};
use crate::schema::{ClassId, Flags};
use crate::source::{Code, Diagnostic, Names, Source};
use crate::syntax;
use crate::world::World;

const HELP: &str = "\
A line is script, as in a step. It can name any actor or player as the trace does:
  Level.TimeSeconds          An expression prints its value
  alice.Pawn.Health = 50     Statements run before the actors' next turns
Or it is a command:
  save FILE                  On the server: write the world to FILE, for --restore
  get CLASS VARIABLE         Print a default
  set CLASS VARIABLE VALUE   Set it on the class and all its actors
  ServerTravel MAP           On the server: start a new level
  help                       Print this";

/// What has come of a typed line, besides its trace.
pub enum LineOutcome {
    Nothing,
    Report(LiveReport),
    /// The world is to be saved to this file when the tick is over.
    Save(PathBuf),
}

/// One typed line, and what it can refer to.
pub struct TypedLine<'a> {
    pub text: &'a str,
    /// How many lines have been typed, with this one.
    pub number: u64,
    pub plan: &'a Plan,
    pub director: &'a Director,
}

impl TypedLine<'_> {
    pub fn run(&self, world: &mut World) -> LineOutcome {
        let (variables, objects) = self.variables(world);
        let errors = match self.compile(&Externs::new(world.schema(), &variables)) {
            Ok(chunk) => return run_script(world, &chunk, &objects),
            Err(errors) => errors,
        };
        if check_commands(world.schema(), self.text).is_ok() {
            return self.run_commands(world);
        }
        let (word, rest) = self.text.split_once(char::is_whitespace).unwrap_or((self.text, ""));
        match &*word.to_ascii_lowercase() {
            "help" => LineOutcome::Report(LiveReport::Help(help(world))),
            "save" => self.save(world, rest.trim()),
            _ => self.explain(world, errors),
        }
    }

    /// The names that the line can use, with their classes, and what each stands for.
    fn variables(&self, world: &World) -> (Vec<(String, ClassId)>, Vec<ObjId>) {
        let mut variables = self.plan.variables.clone();
        let indices = 0..variables.len();
        let mut objects: Vec<ObjId> =
            indices.map(|index| self.director.resolve(self.plan, world, index)).collect();

        let schema = world.schema();
        let is_member_of_actor = |word: &str| {
            let name = schema.names.find(word);
            name.is_some_and(|name| {
                schema.find_member(world.bindings().classes.actor, name).is_some()
            })
        };
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        let mut words: Vec<&str> = self.text.split(|letter| !is_in_word(letter)).collect();
        words.sort_unstable();
        words.dedup();
        // A player who calls itself `Level` must not hide that variable.
        for word in words.into_iter().filter(|word| !word.is_empty() && !is_member_of_actor(word)) {
            let listed = variables.iter().position(|(name, _)| name.eq_ignore_ascii_case(word));
            let found = match listed {
                Some(index) => world.heap.live(objects[index]),
                None => world.actor_called(word).or_else(|| world.controller_of(word)),
            };
            if let Some(actor) = found {
                variables.push((word.to_owned(), world.heap.class_of(actor)));
                objects.push(actor);
            }
        }
        (variables, objects)
    }

    fn source(&self, text: &str) -> Arc<Source> {
        Source::new(format!("<console {}>", self.number), text)
    }

    /// A line is an expression if it reads as one. Otherwise it is statements, whose last `;` is
    /// optional.
    fn compile(&self, externs: &Externs) -> Result<Chunk, Vec<Diagnostic>> {
        let game = &self.plan.game;
        let compile = |source: &Arc<Source>, kind: ChunkKind| {
            game.program().compile_chunk(source, kind, game.bindings.classes.actor, externs)
        };
        let source = self.source(self.text);
        let mut names = Names::extending(&game.program().schema.names);
        if syntax::parse_expression(&source, &mut names, &mut Vec::new()).is_some() {
            return compile(&source, ChunkKind::Expression);
        }
        let completed = self.source(&format!("{};", self.text));
        let mut parses =
            |source| syntax::parse_statements(source, &mut names, &mut Vec::new()).is_some();
        let lacks_semicolon = !parses(&source) && parses(&completed);
        compile(if lacks_semicolon { &completed } else { &source }, ChunkKind::Statements)
    }

    fn run_commands(&self, world: &mut World) -> LineOutcome {
        match world.type_line(self.text) {
            Ok(output) if output.is_empty() => LineOutcome::Nothing,
            Ok(output) => LineOutcome::Report(LiveReport::Value(output)),
            Err(error) => self.mistake(error.message, error.help),
        }
    }

    fn save(&self, world: &World, file: &str) -> LineOutcome {
        let file = file.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(file);
        let refuse = |message: &str, help: &str| self.mistake(message.into(), Some(help.into()));
        if world.is_client() {
            refuse("a client has no world of its own to save", "Type this at the server.")
        } else if file.is_empty() {
            refuse("`save` needs the name of a file", "Write `save game.world`.")
        } else {
            LineOutcome::Save(file.into())
        }
    }

    fn mistake(&self, message: String, help: Option<String>) -> LineOutcome {
        let source = self.source(self.text);
        let mut mistake = Diagnostic::new(Code::StepFailed, &source, source.trimmed(), message);
        mistake.suggest(help);
        LineOutcome::Report(LiveReport::Mistake(Box::new(mistake)))
    }

    /// Reports the first error of a line that is neither script nor a command.
    fn explain(&self, world: &World, errors: Vec<Diagnostic>) -> LineOutcome {
        let Some(mut first) = errors.into_iter().next() else { return LineOutcome::Nothing };
        // Only plain words are likelier to be a misspelt command than misspelt script.
        if !self.text.contains(['(', ';', '=', '.'])
            && let Some(command) = similar_command(world.schema(), self.text)
        {
            let hint = format!("As a command, did you mean `{command}`?");
            let help = first.help.take().map_or(hint.clone(), |help| format!("{help}\n{hint}"));
            first.help(help);
        }
        LineOutcome::Report(LiveReport::Mistake(Box::new(first)))
    }
}

/// Runs a line's script. `objects` has what each of its variables stands for.
fn run_script(world: &mut World, chunk: &Chunk, objects: &[ObjId]) -> LineOutcome {
    let mut code = chunk.code.clone();
    world.heap.link(&mut code);
    let externs: Vec<(u32, ObjId)> =
        chunk.externs.iter().map(|&(variable, register)| (register, objects[variable])).collect();
    match world.run_chunk(&Arc::new(code), chunk.returns, world.step_actor(), &externs).value {
        Some((_, text)) => LineOutcome::Report(LiveReport::Value(text)),
        None => LineOutcome::Nothing,
    }
}

/// The lines that `help` prints: how to use the console, the user's own commands, and who is there.
fn help(world: &World) -> Vec<String> {
    let schema = world.schema();
    let mut lines: Vec<String> = HELP.lines().map(str::to_owned).collect();
    let own = schema.functions.iter().filter(|function| schema[function.class].own);
    let commands = own.filter(|function| function.flags.contains(Flags::EXEC));
    let mut commands: Vec<&str> = commands.map(|function| schema.text(function.name)).collect();
    commands.sort_unstable();
    commands.dedup();
    let players: Vec<&str> = world.players().map(|(_, player)| &*player.name).collect();
    for (title, names) in [("Your scripts' commands", commands), ("Players", players)] {
        if !names.is_empty() {
            lines.push(format!("{title}: {}", names.join(", ")));
        }
    }
    lines
}
