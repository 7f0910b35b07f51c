//! What a server and a client must have in common, and naming the difference where they do not.

use serde::{Deserialize, Serialize};

use crate::schema::Schema;
use crate::vm::mix;
use crate::world::{Assets, Placement};

/// The most classes that a fingerprint lists by name. Beyond that only the package is named.
const CLASSES_LISTED_MAX: usize = 1000;

const PLAYER_NAME_LEN_MAX: usize = 32;

/// Digests of the decoded sources, the placed actors and the asset lengths. Steps are no part of
/// it. They guard against mistakes, not against malice: the server trusts no client anyway.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// In the order compiled, which decides the numbers of classes and functions.
    packages: Vec<(String, u64)>,
    /// The user's own, as `Package.Class`.
    classes: Vec<(String, u64)>,
    placed: u64,
    assets: u64,
}

fn digest(seed: u64, text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks();
    let words = words
        .iter()
        .map(|word| u64::from_le_bytes(*word))
        .chain(rest.iter().map(|&byte| byte.into()));
    words.fold(mix(seed, text.len() as u64), mix)
}

impl Fingerprint {
    pub fn new(schema: &Schema, placements: &[Placement], assets: &Assets) -> Fingerprint {
        let (mut packages, mut classes) = (Vec::<(String, u64)>::new(), Vec::new());
        for class in &schema.classes {
            let (package, source) =
                (schema.text(class.package), digest(0, &schema[class.origin.source].text));
            match packages.iter_mut().find(|(known, _)| known == package) {
                Some((_, sum)) => *sum = mix(*sum, source),
                None => packages.push((package.to_owned(), source)),
            }
            if class.own && classes.len() < CLASSES_LISTED_MAX {
                classes.push((format!("{package}.{}", schema.text(class.name)), source));
            }
        }
        let placed = placements.iter().fold(0, |sum, placement| {
            let sum = digest(mix(sum, placement.class.0.into()), &placement.name);
            placement.properties.iter().fold(sum, |sum, property| {
                digest(
                    mix(mix(sum, property.field.0.into()), property.index.unwrap_or(0) as u64),
                    &property.text,
                )
            })
        });
        let lengths = assets
            .animations
            .iter()
            .map(|entry| (1, entry))
            .chain(assets.sounds.iter().map(|entry| (2, entry)));
        let assets = lengths.fold(0, |sum, (kind, (name, length))| {
            digest(mix(mix(sum, kind), length.0 as u64), name)
        });
        Fingerprint { packages, classes, placed, assets }
    }

    /// How a client's fingerprint differs from this one of the server. The letter case of a package's name does not count.
    pub fn difference(&self, client: &Fingerprint) -> Option<String> {
        let names = |list: &[(String, u64)]| {
            list.iter().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>()
        };
        let digests =
            |list: &[(String, u64)]| list.iter().map(|&(_, digest)| digest).collect::<Vec<_>>();
        let package = || first_difference("package", &self.packages, &client.packages);
        match () {
            _ if names(&self.packages) != names(&client.packages) => package()
                .map(|said| said + ", and a package is named as its folder")
                .or(Some("the packages are listed in another order".to_owned())),
            _ if digests(&self.packages) != digests(&client.packages) => {
                first_difference("class", &self.classes, &client.classes).or_else(package)
            }
            _ if self.assets != client.assets => {
                Some("the lengths in [anims] or [sounds] differ".to_owned())
            }
            _ if self.placed != client.placed => {
                Some("the placed actors or their properties differ".to_owned())
            }
            _ => None,
        }
    }
}

fn first_difference(
    what: &str,
    server: &[(String, u64)],
    client: &[(String, u64)],
) -> Option<String> {
    let find = |list: &[(String, u64)], wanted: &str| {
        list.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|&(_, digest)| digest)
    };
    let ours = server.iter().find_map(|(name, digest)| match find(client, name) {
        None => Some(format!("the client lacks the {what} {name}")),
        Some(other) if other != *digest => Some(format!("the {what} {name} differs")),
        Some(_) => None,
    });
    let theirs = || client.iter().find(|(name, _)| find(server, name).is_none());
    ours.or_else(|| {
        theirs().map(|(name, _)| {
            format!("the server lacks the {what} {}", name.chars().take(100).collect::<String>())
        })
    })
}

/// What [`is_player_name`] asks for.
pub const PLAYER_NAME_RULE: &str =
    "a word of up to 32 letters, digits and `_`, other than `server`, `clients` and `all`";

/// Whether a player may be called this. Steps use the name as a variable, and `on` as a machine.
pub fn is_player_name(name: &str) -> bool {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    is_word
        && name.len() <= PLAYER_NAME_LEN_MAX
        && !["server", "clients", "all"].iter().any(|taken| taken.eq_ignore_ascii_case(name))
}
