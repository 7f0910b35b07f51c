//! The engine's own commands, which are tried when no `exec` function takes a word.
//!
//! These are the ones that games and mods send. Those that steer a renderer, a sound device or a
//! demo are accepted and do nothing.

use super::travel::Travel;
use super::words::first_word;
use super::{CommandResult, keys, refuse, variables};
use crate::heap::{ObjId, Str};
use crate::source::Name;
use crate::vm::ScriptEvent;
use crate::world::World;

/// A command's body. It is given the player who has typed it, and the text after its name.
type CommandBody = fn(&mut World, Option<ObjId>, &str) -> CommandResult;

const COMMANDS: &[(&str, CommandBody)] = &[
    ("get", |world, _, rest| variables::get(world, rest)),
    ("set", |world, _, rest| variables::set(world, rest)),
    ("KeyName", |world, _, rest| keys::name(world, rest)),
    ("LocalizedKeyName", |world, _, rest| keys::name(world, rest)),
    ("KeyNumber", |world, _, rest| keys::number(world, rest)),
    ("KeyBinding", |world, _, rest| Ok(keys::binding(world, rest))),
    ("BindingToKey", |world, _, rest| Ok(keys::keys_for(world, rest).join(","))),
    ("CountBindingToKey", |world, _, rest| Ok(keys::keys_for(world, rest).len().to_string())),
    ("FindKeyBinds", |world, _, rest| keys::commands_starting_with(world, rest)),
    ("GetCurrentRes", resolution),
    ("GetMaxTickRate", tick_rate),
    ("GetCurrentTickRate", tick_rate),
    ("GetPing", ping),
    ("NetSpeed", set_net_speed),
    ("Say", say),
    ("ServerTravel", |world, _, url| world.server_travel(url)),
    ("SwitchLevel", |world, _, url| world.server_travel(url)),
    ("RestartLevel", |world, _, _| world.server_travel("?Restart")),
    ("Open", |world, _, url| world.open_url(url)),
    ("Start", |world, _, url| world.open_url(url)),
    ("Reconnect", |world, _, _| world.leave_server(Travel::Reconnect)),
    ("Disconnect", |world, _, _| world.leave_server(Travel::Disconnect)),
    ("Exit", |world, _, _| world.leave_server(Travel::Disconnect)),
    ("Quit", |world, _, _| world.leave_server(Travel::Disconnect)),
];

/// Commands that only give an answer, which is the same on every machine: each answer, and the
/// names of the commands that give it.
const FIXED_ANSWERS: [(&str, &str); 3] = [
    ("false", "IsFullScreen IsNvidiaGPU IsNvidiaPreFX SupportedMultisample SupportedResolution"),
    ("0", "GetDuration SupportedAnisotropy SupportedQualityLevels"),
    (
        "",
        "AddCurrentToFavorites Brightness Cancel Contrast DemoPlay DemoRec EndFullScreen FarClip \
         Flush ForceFSAAScreenshotSupport Gamma Minimize Obj PauseSounds Relaunch SaveGame \
         SetAdvMultisamples SetAnisotropy SetMouse SetMusicVolume SetRes Shot Sound_Reboot Stat \
         StopDemo StopMusic StopSounds Suppress TempSetRes ToggleFullScreen ToggleIME \
         UnpauseSounds Unsuppress",
    ),
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    let fixed = FIXED_ANSWERS.iter().flat_map(|(_, names)| names.split_whitespace());
    COMMANDS.iter().map(|&(name, _)| name).chain(fixed)
}

/// Runs the command called `word`. It gives `None` if the engine has none of that name.
pub fn run(
    world: &mut World,
    player: Option<ObjId>,
    word: &str,
    rest: &str,
) -> Option<CommandResult> {
    let is_meant = |name: &str| name.eq_ignore_ascii_case(word);
    if let Some((_, body)) = COMMANDS.iter().find(|(name, _)| is_meant(name)) {
        return Some(body(world, player, rest));
    }
    let (answer, _) =
        FIXED_ANSWERS.iter().find(|(_, names)| names.split_whitespace().any(is_meant))?;
    Some(Ok((*answer).to_owned()))
}

fn resolution(world: &mut World, _: Option<ObjId>, _: &str) -> CommandResult {
    Ok(world.resolution_text())
}

fn tick_rate(world: &mut World, _: Option<ObjId>, _: &str) -> CommandResult {
    Ok(format!("{:.6}", world.setup().rate.0))
}

/// The player's round trip in milliseconds, which is 0 for a player at the server.
fn ping(world: &mut World, player: Option<ObjId>, _: &str) -> CommandResult {
    let round_trip = player.and_then(|player| world.hosted().console.round_trips.get(&player));
    Ok(format!("{:.0}", round_trip.map_or(0.0, |time| time.seconds() * 1000.0)))
}

/// Scripts pace their moves by this speed. It does not limit the link.
fn set_net_speed(world: &mut World, player: Option<ObjId>, rest: &str) -> CommandResult {
    let Ok(speed @ 1..) = first_word(rest).0.parse::<i32>() else {
        return refuse("`NetSpeed` needs a number of bytes a second", "Write `NetSpeed 10000`.");
    };
    if let Some(viewport) = world.referred_to(player, "Player") {
        world.set_named(viewport, "CurrentNetSpeed", speed);
    }
    Ok(String::new())
}

/// The server's own `Say`. A game's players have an `exec` function of that name.
fn say(world: &mut World, _: Option<ObjId>, text: &str) -> CommandResult {
    let game = world.game();
    let broadcast = game.and_then(|game| {
        let class = world.heap.class_of(game);
        ScriptEvent::<(ObjId, Str, Name)>::bind(world.schema(), class, "Broadcast")
    });
    let (Some(game), Some(broadcast)) = (game, broadcast) else {
        return refuse(
            "nothing takes the command `Say`",
            "It needs an `exec` function of that name, or on the server a game with `Broadcast`.",
        );
    };
    let arguments = (ObjId::NONE, world.heap.strings.add(text), Name::NONE);
    world.fire(game, broadcast, arguments);
    Ok(String::new())
}
