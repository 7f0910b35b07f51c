//! `uscript server` and `uscript client`: one machine of a scenario, as a real process.
//!
//! This file turns the arguments into a plan and the options of `crate::live`, which runs the
//! machine while `terminal` prints for it. The address, the password and a stored key are checked
//! before anything is compiled. A new key is written only once the scripts have compiled.

mod reload;
mod save;

use std::env::{self, VarError};
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::sync::Arc;

use super::load::Target;
use super::{Failure, Outcome, args, files, output, report, terminal};
use crate::compile::Options;
use crate::disk;
use crate::live::{self, ClientOptions, Controls, Identity, SavedGame, ServerOptions, Sink};
use crate::net::SAVE_BYTES_MAX;
use crate::scenario::{Link, Machine, Plan, Scenario};
use crate::source::closest;
use crate::time::Time;
use crate::trace::printable;
use crate::world::NetMode;
use reload::{ScenarioPaths, ScriptWatch};
use save::{SavePlace, while_saving};

const DEFAULT_PORT: u16 = 7777;
const PASSWORD_VARIABLE: &str = "USCRIPT_PASSWORD";

/// The largest identity file that is read. Any real key is far smaller.
const IDENTITY_BYTES_MAX: usize = 1 << 20;

pub fn server(arguments: &args::ServerArgs) -> Outcome {
    let session = &arguments.session;
    let listen = resolve(&arguments.listen, "--listen")?[0];
    let password = password(session)?;
    let identity_file = arguments.identity.as_deref();
    let stored_identity = match identity_file {
        Some(path) => read_identity(path)?,
        None => None,
    };
    let restore = arguments.restore.as_deref().map(read_saved_game).transpose()?;
    let (mut target, watch) = find_target(session)?;
    ensure_server_mode(&mut target.scenario);
    let place = session.save.then(|| SavePlace::find(&target, Machine::Server)).transpose()?;
    let plan = plan(target)?;
    let identity = match stored_identity {
        Some(identity) => identity,
        None => new_identity(identity_file)?,
    };
    let options = ServerOptions {
        listen,
        identity,
        password,
        clients_max: arguments.max_clients.into(),
        kinds: session.trace.traced_kinds(),
        end: end_time(session, &plan),
        restore,
    };
    let cast = |_: &mut Scenario| Ok(Machine::Server);
    let reloads = watch.map(|watch| watch.start(Box::new(cast))).transpose()?;
    while_saving(place, |saver| {
        let play = |controls: &Controls, sink: Sink<'_>| {
            live::serve(plan.clone(), options, controls, sink)
        };
        terminal::run_machine(&plan, Machine::Server, &session.trace, saver, reloads, play)
    })
}

pub fn client(arguments: &args::ClientArgs) -> Outcome {
    let session = &arguments.session;
    let addresses = resolve(&arguments.connect, "--connect")?;
    let link = Link::PERFECT.changed(arguments.network.change());
    live::check_link(link).map_err(Failure::Usage)?;
    let password = password(session)?;
    let (mut target, watch) = find_target(session)?;
    note_misspelt_name(&target.scenario, &arguments.name);
    let client = find_or_add_client(&mut target.scenario, &arguments.name)?;
    let machine = Machine::Client(client);
    let place = session.save.then(|| SavePlace::find(&target, machine)).transpose()?;
    let plan = plan(target)?;

    let options = ClientOptions {
        addresses,
        fingerprint: arguments.fingerprint,
        client,
        password,
        link,
        kinds: session.trace.traced_kinds(),
        end: end_time(session, &plan),
    };
    let name = arguments.name.clone();
    let cast =
        move |scenario: &mut Scenario| find_or_add_client(scenario, &name).map(Machine::Client);
    let reloads = watch.map(|watch| watch.start(Box::new(cast))).transpose()?;
    while_saving(place, |saver| {
        let play =
            |controls: &Controls, sink: Sink<'_>| live::join(plan.clone(), options, controls, sink);
        terminal::run_machine(&plan, machine, &session.trace, saver, reloads, play)
    })
}

/// Reads the scenario. With `--watch`, also notes how its files are now.
fn find_target(session: &args::SessionArgs) -> Outcome<(Target, Option<ScriptWatch>)> {
    let paths =
        ScenarioPaths { scenario: session.scenario.clone(), engine: session.engine.engine.clone() };
    let target = paths.find()?;
    Ok((target, session.watch.then(|| ScriptWatch::new(paths))))
}

fn read_saved_game(path: &Path) -> Outcome<SavedGame> {
    Ok(SavedGame { name: files::shown(path), bytes: disk::read_bytes(path, SAVE_BYTES_MAX)? })
}

/// A name that is not in the scenario is allowed, so one that is nearly there gets only a note.
fn note_misspelt_name(scenario: &Scenario, name: &str) {
    let listed = || scenario.clients.iter().map(|client| client.name.value.as_str());
    if !listed().any(|known| known.eq_ignore_ascii_case(name))
        && let Some(meant) = closest(name, listed())
    {
        report::note(&format!(
            "the scenario has no client `{name}`, so it joins as a stranger. Did you mean `{}`?",
            printable(meant)
        ));
    }
}

/// Turns a standalone scenario into one that clients can join. The user is told only if the
/// scenario had asked for its mode, and did not just get it by default.
fn ensure_server_mode(scenario: &mut Scenario) {
    if scenario.net_mode() != NetMode::Standalone {
        return;
    }
    let has_host = scenario.clients.iter().any(|client| client.is_host);
    let (mode, name) =
        if has_host { (NetMode::Listen, "listen") } else { (NetMode::Dedicated, "dedicated") };
    if scenario.mode.is_some() {
        report::note(&format!("a standalone world has no clients, so this is a {name} server"));
    }
    scenario.mode = Some(mode);
}

fn plan(target: Target) -> Outcome<Arc<Plan>> {
    let (plan, warnings) = target.plan(Options::default())?;
    report::show(&warnings);
    Ok(Arc::new(plan))
}

fn end_time(session: &args::SessionArgs, plan: &Plan) -> Time {
    if session.forever { Time::NEVER } else { plan.scenario.duration }
}

/// The index of the client of this name, which is added if the scenario has none.
fn find_or_add_client(scenario: &mut Scenario, name: &str) -> Outcome<usize> {
    let taken = |by: &str| {
        Err(Failure::Usage(format!("`{name}` is {by} in this scenario: choose another --name")))
    };
    match scenario.clients.iter().position(|client| client.name.value.eq_ignore_ascii_case(name)) {
        Some(index) if scenario.clients[index].is_host => taken("the player at the server"),
        Some(index) => Ok(index),
        None => {
            // A new client gets another name than it asks for if an actor has that one.
            if scenario.add_client(name).name.value != name {
                return taken("an actor");
            }
            Ok(scenario.clients.len() - 1)
        }
    }
}

/// The password from the flag, or else from the environment. It is empty if neither has one.
fn password(session: &args::SessionArgs) -> Outcome<String> {
    if let Some(password) = &session.password {
        return Ok(password.clone());
    }
    match env::var(PASSWORD_VARIABLE) {
        Ok(password) => Ok(password),
        Err(VarError::NotPresent) => Ok(String::new()),
        Err(VarError::NotUnicode(_)) => {
            Err(Failure::Usage(format!("{PASSWORD_VARIABLE} must be UTF-8 text")))
        }
    }
}

/// Reads `HOST:PORT`, a host alone, or a port alone, which is then on loopback. It gives at least
/// one address.
fn resolve(written: &str, flag: &str) -> Outcome<Vec<SocketAddr>> {
    let found = match (written.parse::<u16>(), written.trim_matches(['[', ']']).parse::<IpAddr>()) {
        (Ok(port), _) => return Ok(vec![(Ipv4Addr::LOCALHOST, port).into()]),
        (_, Ok(host)) => return Ok(vec![(host, DEFAULT_PORT).into()]),
        // The resolver would take a number for an IPv4 address.
        _ if written.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(std::io::Error::other("a port is 0 to 65535"))
        }
        _ if written.contains(':') => written.to_socket_addrs(),
        _ => (written, DEFAULT_PORT).to_socket_addrs(),
    };
    // IPv4 first, so that `localhost` finds a server that listens where it does by default.
    let sorted = found.and_then(|all| {
        let mut all: Vec<SocketAddr> = all.collect();
        all.sort_by_key(SocketAddr::is_ipv6);
        if all.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(all) }
    });
    sorted.map_err(|error| {
        Failure::Usage(format!(
            "{flag} cannot use `{written}`: {error}. \
             Write HOST:PORT, as in 127.0.0.1:{DEFAULT_PORT}"
        ))
    })
}

/// The identity in a file, or `None` if there is no such file and one of that name may be made.
fn read_identity(path: &Path) -> Outcome<Option<Identity>> {
    if path.symlink_metadata().is_ok() {
        let pem = files::read_up_to(path, IDENTITY_BYTES_MAX)?;
        let Ok(identity) = Identity::from_pem(&pem.text) else {
            return Err(Failure::Usage(format!(
                "{} holds no server's key: give --identity a new file's name to have one made",
                files::shown(path)
            )));
        };
        return Ok(Some(identity));
    }
    if let Some(input) = output::input_named(path) {
        let why = format!(
            "it names {input}. `--identity` takes the name of a key, as in `--identity server.pem`"
        );
        return Err(files::cannot("write", path, why));
    }
    Ok(None)
}

/// Makes an identity, and keeps it in `file` if there is one.
fn new_identity(file: Option<&Path>) -> Outcome<Identity> {
    let identity = Identity::generate()
        .map_err(|error| Failure::Usage(format!("cannot make a key: {error}")))?;
    if let Some(path) = file {
        output::create_private(path, &identity.to_pem())?;
        report::say(&format!("made a new identity in {}", printable(&files::shown(path))));
    }
    Ok(identity)
}
