//! `uscript server` and `uscript client`.

use std::env::{self, VarError};
use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::Path;

use super::load::Target;
use super::report::YELLOW;
use super::{Failure, Outcome, args, files, output, report, terminal};
use crate::compile::Options;
use crate::live::{self, ClientOptions, Identity, ServerOptions};
use crate::scenario::{Link, Machine, Plan, Scenario};
use crate::time::Time;
use crate::trace::printable;
use crate::world::NetMode;

const DEFAULT_PORT: u16 = 7777;
const PASSWORD_VARIABLE: &str = "USCRIPT_PASSWORD";

/// Any key is far smaller.
const IDENTITY_BYTES_MAX: usize = 1 << 20;

pub fn server(arguments: &args::ServerArgs) -> Outcome {
    let session = &arguments.session;
    let (listen, password) = (resolve(&arguments.listen, "--listen")?, password(session)?);
    let identity_file = arguments.identity.as_deref();
    let kept = identity_file.map(read_identity).transpose()?.flatten();
    let mut target = Target::find(&session.scenario, session.engine.engine.as_deref())?;
    if target.scenario.net_mode() == NetMode::Standalone {
        let has_host = target.scenario.clients.iter().any(|client| client.is_host);
        let (mode, name) =
            if has_host { (NetMode::Listen, "listen") } else { (NetMode::Dedicated, "dedicated") };
        if target.scenario.mode.replace(mode).is_some() {
            report::say(&format!(
                "{YELLOW}note:{YELLOW:#} a standalone world has no clients, so this is a {name} server"
            ));
        }
    }
    let plan = plan(target)?;
    let options = ServerOptions {
        listen,
        identity: kept.map_or_else(|| new_identity(identity_file), Ok)?,
        password,
        clients_max: arguments.max_clients.into(),
        kinds: session.trace.kinds(),
        end: end(session, &plan),
    };
    terminal::attend(&plan, Machine::Server, session.trace.format, |controls, sink| {
        live::serve(&plan, options, controls, sink)
    })
}

pub fn client(arguments: &args::ClientArgs) -> Outcome {
    let session = &arguments.session;
    let (server, password) = (resolve(&arguments.connect, "--connect")?, password(session)?);
    let mut target = Target::find(&session.scenario, session.engine.engine.as_deref())?;
    let client = seat(&mut target.scenario, &arguments.name)?;
    let plan = plan(target)?;
    let options = ClientOptions {
        server,
        fingerprint: arguments.fingerprint,
        client,
        password,
        link: Link::PERFECT.changed(arguments.network.change()),
        kinds: session.trace.kinds(),
        end: end(session, &plan),
    };
    terminal::attend(&plan, Machine::Client(client), session.trace.format, |controls, sink| {
        live::join(&plan, options, controls, sink)
    })
}

fn plan(target: Target) -> Outcome<Plan> {
    let (plan, warnings) = target.plan(Options::default())?;
    report::show(&warnings);
    Ok(plan)
}

fn end(session: &args::SessionArgs, plan: &Plan) -> Time {
    if session.forever { Time::NEVER } else { plan.scenario.duration }
}

/// The index of the client of this name, which is added if the scenario has none.
fn seat(scenario: &mut Scenario, name: &str) -> Outcome<usize> {
    let taken = |by: &str| {
        Err(Failure::Usage(format!("`{name}` is {by} in this scenario: choose another --name")))
    };
    match scenario.clients.iter().position(|client| client.name.value.eq_ignore_ascii_case(name)) {
        Some(index) if scenario.clients[index].is_host => taken("the player at the server"),
        Some(index) => Ok(index),
        None if scenario.add_client(name).name.value != name => taken("an actor"),
        None => Ok(scenario.clients.len() - 1),
    }
}

fn password(session: &args::SessionArgs) -> Outcome<String> {
    match session.password.clone().map_or_else(|| env::var(PASSWORD_VARIABLE), Ok) {
        Err(VarError::NotUnicode(_)) => {
            Err(Failure::Usage(format!("{PASSWORD_VARIABLE} must be UTF-8 text")))
        }
        password => Ok(password.unwrap_or_default()),
    }
}

/// Reads `HOST:PORT`, a host alone, or a port alone, which is then on loopback.
fn resolve(written: &str, flag: &str) -> Outcome<SocketAddr> {
    let found = match (written.parse::<u16>(), written.trim_matches(['[', ']']).parse::<IpAddr>()) {
        (Ok(port), _) => return Ok((Ipv4Addr::LOCALHOST, port).into()),
        (_, Ok(host)) => return Ok((host, DEFAULT_PORT).into()),
        // The resolver would take a number for an IPv4 address.
        _ if written.bytes().all(|byte| byte.is_ascii_digit()) => {
            Err(std::io::Error::other("a port is 0 to 65535"))
        }
        _ if written.contains(':') => written.to_socket_addrs(),
        _ => (written, DEFAULT_PORT).to_socket_addrs(),
    };
    // IPv4 first, so that `localhost` finds a server that listens where it does by default.
    let first =
        found.and_then(|all| all.min_by_key(SocketAddr::is_ipv6).ok_or(ErrorKind::NotFound.into()));
    first.map_err(|error| {
        Failure::Usage(format!(
            "{flag} cannot use `{written}`: {error}. Write HOST:PORT, as in 127.0.0.1:{DEFAULT_PORT}"
        ))
    })
}

/// The identity in a file, or `None` if there is no such file and one of that name may be made.
fn read_identity(path: &Path) -> Outcome<Option<Identity>> {
    if path.symlink_metadata().is_ok() {
        let identity = Identity::from_pem(&files::read_up_to(path, IDENTITY_BYTES_MAX)?.text).map_err(|_| {
            let path = files::shown(path);
            Failure::Usage(format!("{path} holds no server's key: give --identity a new file's name to have one made"))
        })?;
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
