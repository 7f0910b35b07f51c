//! What a server and a client must have in common before they can play together.
//!
//! Classes, functions and placed actors travel as numbers, which mean the same on both sides only
//! if both have compiled the same scripts and built the same level. So a client's hello carries a
//! [`Fingerprint`] of those, and the server names the first difference that it finds.

use serde::{Deserialize, Serialize};

use crate::compile::Program;
use crate::config::{LevelConfig, SERVER_NAME};
use crate::schema::{Class, Schema};
use crate::syntax;
use crate::vm::mix;
use crate::world::{Assets, Placement};

/// The most classes that a fingerprint lists by name. Beyond that only the package is named.
const CLASSES_LISTED_MAX: usize = 1000;

const PLAYER_NAME_LEN_MAX: usize = 32;

/// The most characters of a client's class or package name that a message repeats.
const QUOTED_NAME_LEN_MAX: usize = 100;

/// What [`is_player_name`] asks for, in words.
pub const PLAYER_NAME_RULE: &str =
    "a word of up to 32 letters, digits and `_`, other than `server`, `clients` and `all`";

/// The name of a package or a class, and the digest of its source.
type NamedDigest = (String, u64);

/// Digests of the decoded sources, the placed actors and the asset lengths. Steps are no part of
/// it. It guards against mistakes and not against malice: the server trusts no client anyway.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// These are in the order compiled, which decides the numbers of classes and functions.
    packages: Vec<NamedDigest>,
    /// The user's own classes, as `Package.Class`. They serve only to name a difference.
    classes: Vec<NamedDigest>,
    placed: u64,
    assets: u64,
}

impl Fingerprint {
    pub fn new(program: &Program, level: &LevelConfig) -> Fingerprint {
        let schema = &program.schema;
        let digests = program.digests.get_or_init(|| {
            schema.classes.iter().map(|class| digest_class(schema, class)).collect()
        });
        let mut packages: Vec<NamedDigest> = Vec::new();
        let mut classes = Vec::new();
        for (class, &source) in schema.classes.iter().zip(digests) {
            let package = schema.text(class.package);
            match packages.iter_mut().find(|(known, _)| known == package) {
                Some((_, digest)) => *digest = mix(*digest, source),
                None => packages.push((package.to_owned(), source)),
            }
            if class.own && classes.len() < CLASSES_LISTED_MAX {
                classes.push((format!("{package}.{}", schema.text(class.name)), source));
            }
        }
        Fingerprint {
            packages,
            classes,
            placed: digest_placements(&level.placements),
            assets: digest_assets(&level.assets),
        }
    }

    /// Says how a client's fingerprint differs from this one, which is the server's. The letter
    /// case of a package's name does not count.
    pub fn difference(&self, client: &Fingerprint) -> Option<String> {
        let package_difference = || first_difference("package", &self.packages, &client.packages);
        let pairs = || self.packages.iter().zip(&client.packages);
        let has_same_names = self.packages.len() == client.packages.len()
            && pairs().all(|(ours, theirs)| ours.0.to_lowercase() == theirs.0.to_lowercase());
        if !has_same_names {
            return Some(match package_difference() {
                Some(difference) => format!("{difference}, and a package is named as its folder"),
                None => "the packages are listed in another order".to_owned(),
            });
        }
        if pairs().any(|(ours, theirs)| ours.1 != theirs.1) {
            let class_difference = first_difference("class", &self.classes, &client.classes);
            return class_difference.or_else(package_difference);
        }
        if self.assets != client.assets {
            return Some("the lengths in [anims] or [sounds] differ".to_owned());
        }
        if self.placed != client.placed {
            return Some("the placed actors or their properties differ".to_owned());
        }
        None
    }
}

/// In the user's own classes, comments and layout do not count. Nobody edits the others, which are
/// far more.
fn digest_class(schema: &Schema, class: &Class) -> u64 {
    let source = &schema[class.origin.source];
    if !class.own {
        return digest_text(0, &source.text);
    }
    let mut digest = 0;
    for span in syntax::essence(source) {
        digest = digest_text(digest, source.slice(span));
    }
    digest
}

/// Mixes `text` into `seed`, eight bytes at a time.
fn digest_text(seed: u64, text: &str) -> u64 {
    let (words, rest) = text.as_bytes().as_chunks();
    let mut digest = mix(seed, text.len() as u64);
    for word in words {
        digest = mix(digest, u64::from_le_bytes(*word));
    }
    for &byte in rest {
        digest = mix(digest, byte.into());
    }
    digest
}

fn digest_placements(placements: &[Placement]) -> u64 {
    let mut digest = 0;
    for placement in placements {
        digest = digest_text(mix(digest, placement.class.0.into()), &placement.name);
        for property in &placement.properties {
            digest = mix(digest, property.field.0.into());
            digest = mix(digest, property.index.unwrap_or(0) as u64);
            digest = digest_text(digest, &property.text);
        }
    }
    digest
}

fn digest_assets(assets: &Assets) -> u64 {
    let mut digest = 0;
    for (kind, lengths) in [(1, &assets.animations), (2, &assets.sounds)] {
        for (name, length) in lengths {
            digest = digest_text(mix(mix(digest, kind), length.0 as u64), name);
        }
    }
    digest
}

/// Names the first entry that only one side has, or that differs. `what` is the kind of entry.
fn first_difference(what: &str, server: &[NamedDigest], client: &[NamedDigest]) -> Option<String> {
    for (name, digest) in server {
        match find_digest(client, name) {
            None => return Some(format!("the client lacks the {what} {name}")),
            Some(other) if other != *digest => return Some(format!("the {what} {name} differs")),
            Some(_) => {}
        }
    }
    let (extra, _) = client.iter().find(|(name, _)| find_digest(server, name).is_none())?;
    let quoted: String = extra.chars().take(QUOTED_NAME_LEN_MAX).collect();
    Some(format!("the server lacks the {what} {quoted}"))
}

fn find_digest(list: &[NamedDigest], wanted: &str) -> Option<u64> {
    list.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|&(_, digest)| digest)
}

/// Whether a player may be called this. Steps use the name as a variable, and `on` as a machine.
pub fn is_player_name(name: &str) -> bool {
    let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let is_reserved =
        [SERVER_NAME, "clients", "all"].iter().any(|reserved| reserved.eq_ignore_ascii_case(name));
    is_word && !is_reserved && name.len() <= PLAYER_NAME_LEN_MAX
}
