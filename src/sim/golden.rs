//! The golden file: a trace with only what scripts did, so that it outlives changes to the runtime.
//!
//! A format version fixes the kinds and fields of its lines. A later kind of event is left out of
//! the goldens of earlier versions, which are then still compared as they were written.

use super::recorder::Record;
use crate::compile::is_built_in_spelling;
use crate::scenario::Plan;
use crate::trace::{Detail, EventData, EventKind, Kinds, printable};

const HEADER: &str = "uscript golden";

/// The version of the format in which goldens are written.
pub const VERSION: u32 = 2;

/// A longer word is not taken for the name of an actor.
const ACTOR_NAME_BYTES_MAX: usize = 100;

/// The kinds of event that a golden of that version has.
pub fn kinds(version: u32) -> Kinds {
    use EventKind::*;
    let first =
        [Log, Warn, State, Anim, Sound, Event, Spawn, Destroy, Rep, Rpc, Predict, Join, Leave];
    let kinds = Kinds::from_iter(first);
    if version == 1 {
        kinds.with_finished_animations()
    } else {
        kinds.with(Draw).with(Stop).with(Why)
    }
}

/// The text of a golden file: a header, and then one line for each record.
pub struct Golden {
    pub version: u32,
    pub text: String,
}

impl Golden {
    pub fn new(version: u32) -> Golden {
        Golden { version, text: format!("{HEADER} {version}\n") }
    }

    /// Adds a line, if the golden has such events. Columns have fixed widths, so that one long name
    /// cannot change every line.
    pub fn push(&mut self, plan: &Plan, Record { time, machine, event }: &Record) {
        // The limits are this runtime's and may change, so a golden does not depend on them.
        if matches!(event.data, EventData::Limit(_)) || !kinds(self.version).contains(event.kind())
        {
            return;
        }
        let event = event.to_line(plan.image());
        if plan.scenario.traces_only_mine && !event.concerns_user() {
            return;
        }
        let machine = plan.machine_name(*machine);
        let actor = if event.actor.is_empty() { "-".into() } else { printable(&event.actor) };
        let mut line = format!(
            "{:>8.3}  {machine:<7} {actor:<22} {:<7} {}",
            time.seconds(),
            event.kind.name(),
            printable(&event.text)
        );
        match &event.detail {
            Detail::Playback(playback) if playback.offset.seconds() >= 0.005 => {
                line += &format!(" (from {:.2})", playback.offset.seconds());
            }
            Detail::Stop(stopped) => line += &format!(" ({})", stopped.kind().name()),
            Detail::Fault(fault) if let Some(frame) = fault.stack.first() => {
                line += &format!(" (in {})", frame.function);
            }
            _ => {}
        }
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    /// Whether a run of `plan` that gave `traced` passes this stored golden. The two may differ in
    /// the letter case of a word whose spelling is no doing of the scripts.
    pub fn is_passed_by(&self, traced: &Golden, plan: &Plan) -> bool {
        let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let mut pairs = self.text.split(is_separator).zip(traced.text.split(is_separator));
        self.text.eq_ignore_ascii_case(&traced.text)
            && pairs.all(|(stored, traced)| stored == traced || is_respelling(plan, stored, traced))
    }

    /// A stored golden, without what an editor may have done to its line ends. The error says
    /// why the text is no golden that this version can compare.
    pub fn read(stored: &str) -> Result<Golden, String> {
        let version = stored
            .lines()
            .next()
            .and_then(|first| first.strip_prefix(HEADER)?.trim().parse::<u32>().ok());
        match version {
            Some(version @ 1..=VERSION) => Ok(Golden {
                version,
                text: stored.trim_end().lines().flat_map(|line| [line.trim_end(), "\n"]).collect(),
            }),
            Some(other) => Err(format!(
                "it has format version {other}, and this uscript reads 1 to {VERSION}: \
                 use a newer uscript"
            )),
            None => Err(format!(
                "its first line is not `{HEADER} {VERSION}`: if it is damaged, delete it and \
                 run with --bless"
            )),
        }
    }
}

/// Whether `stored` may stand for `traced`, which differs from it only in letter case.
fn is_respelling(plan: &Plan, stored: &str, traced: &str) -> bool {
    let program = plan.game.program();
    let schema = &program.schema;
    // A package is spelled as its folder is, and so is a class or a name that is the same word.
    let is_package = schema.classes.iter().any(|class| schema.text(class.package) == traced);
    // An older golden has a built-in script's spelling of a word that the user spells otherwise.
    let is_users = || {
        let names = &program.image.names;
        names.find(traced).is_some_and(|name| names.text(name) == traced)
            || plan.scenario.source.text.contains(traced)
    };
    if is_package || (is_built_in_spelling(stored) && is_users()) {
        return true;
    }
    // An actor's name is its class's, with a number after it.
    match stored.strip_suffix(|last: char| last.is_ascii_digit()) {
        Some(shorter) if stored.len() <= ACTOR_NAME_BYTES_MAX => {
            is_respelling(plan, shorter, &traced[..shorter.len()])
        }
        _ => false,
    }
}
