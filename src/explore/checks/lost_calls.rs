//! `lost-call`: a call does not run on the machine that it was meant for.
//!
//! The language drops such a call without a word, so the script seems right and just does nothing.
//! The VM and the engine leave an observation wherever that happens. [`Loss`] lists the ways.
//!
//! It ignores unreliable calls that the link lost, functions with an empty body, and calls in which
//! neither the function nor its caller is the user's.

use crate::explore::finding::{Finding, Likelihood};
use crate::explore::recording::{LostCall, Recording};
use crate::schema::{FuncId, Op};
use crate::source::Code;
use crate::trace::ScriptPlace;
use crate::vm::Loss;

pub fn check(recording: &Recording) -> Vec<Finding> {
    let calls = recording.lost_calls.iter();
    calls.filter_map(|(&(id, loss), call)| check_call(recording, id, loss, call)).collect()
}

fn check_call(recording: &Recording, id: FuncId, loss: Loss, call: &LostCall) -> Option<Finding> {
    let schema = recording.schema();
    let function = &schema[id];
    // A call from the server has no caller here, though a prediction may be running as it arrives.
    let has_caller = loss != Loss::NotSimulated;
    let caller = call.place.as_ref().filter(|place| has_caller && recording.is_user_code(place));
    // A game calls its own functions as it sees fit, whoever overrides them.
    let declared = if schema.foreign_engine { schema.first_declaration(id) } else { id };
    let involves_user = schema.is_own(declared) || caller.is_some();
    if !involves_user || is_empty(recording, id) {
        return None;
    }
    let original = &recording.server_actors[call.original];
    let name = schema.text(function.name);
    let client = recording.client_name(call.client);
    let words = explain(loss, &format!("{}.{name}", original.name), client)?;
    let declaration = ScriptPlace::of(schema, function.origin);
    let place = caller.unwrap_or(&declaration);
    let key = (schema.class_name(function.class), name);
    // Of a game's functions, it is the caller that has to be mended.
    let mended = caller.and_then(|place| place.function).filter(|_| !schema.is_own(id));
    let subject = schema.function_path(mended.unwrap_or(id));
    let finding = Finding::new(Code::LostCall, key, place, call.time, words.message)
        .allowable_at(schema, recording.declarations_around(original.class, caller))
        .allowable_at(schema, [function.origin, schema[function.class].origin])
        .about(subject)
        .rated(if schema.is_own(id) { Likelihood::High } else { Likelihood::Low })
        .label(words.label)
        .help(words.help)
        .on("server", words.on_server)
        .on(client, words.on_client);
    Some(finding)
}

/// Whether a function does nothing but return the zero value, so that losing a call is harmless.
fn is_empty(recording: &Recording, function: FuncId) -> bool {
    let parameters_end = recording.schema()[function].signature_size;
    let ops = &recording.plan.game.program().code(function).ops;
    ops.iter().all(|op| match *op {
        Op::Word { value: 0, .. } | Op::Zero { .. } | Op::Count { .. } => true,
        Op::Return | Op::ReturnImm { value: 0 } => true,
        // Any register but a parameter can hold only the zero from one of the ops above.
        Op::ReturnWord { src } => u32::from(src) >= parameters_end,
        _ => false,
    })
}

/// The words of a finding about one kind of [`Loss`].
struct LossExplanation {
    message: String,
    label: &'static str,
    on_server: &'static str,
    on_client: &'static str,
    help: &'static str,
}

/// `callee` is the actor and the function, as in `Door.Open`. A call that is merely skipped is left
/// to `skipped_code`.
fn explain(loss: Loss, callee: &str, client: &str) -> Option<LossExplanation> {
    Some(match loss {
        Loss::Skipped => return None,
        Loss::NotOwner => LossExplanation {
            message: format!(
                "the server drops a call of `{callee}` from `{client}`, who does not own the actor"
            ),
            label: "never runs for that client",
            on_server: "drops the call",
            on_client: "sends the call",
            help: "Only an actor's owner can call the server through it. Make the call on \
                   something that the client owns, such as its controller, or give the actor that \
                   controller as its `Owner`.",
        },
        Loss::NotSimulated => LossExplanation {
            message: format!("a call of `{callee}` reaches `{client}`, which skips it"),
            label: "not `simulated`",
            on_server: "sends the call",
            on_client: "skips the call",
            help: "A proxy runs only `simulated` functions, even when the server calls them. \
                   Declare it `simulated`.",
        },
        Loss::ResultUsed => LossExplanation {
            message: format!(
                "`{client}` skips a call of `{callee}`, and goes on with zero as its result"
            ),
            label: "gives zero on a client",
            on_server: "would run the call",
            on_client: "skips the call, and gets zero",
            help: "Declare the function `simulated`, and replicate what it reads. Or call it only \
                   with authority.",
        },
        Loss::NotReplicated => LossExplanation {
            message: format!("`{client}` calls `{callee}`, which never reaches the server"),
            label: "stays on the client",
            on_server: "hears nothing",
            on_client: "keeps the call to itself",
            help: "Name it in the class's replication block, under \
                   `reliable if (Role < ROLE_Authority)`.",
        },
    })
}
