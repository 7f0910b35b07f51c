//! The natives for sockets and online services, which answer as on a machine that is offline.
//!
//! No script ever opens a real socket. A port cannot be bound, a name is never resolved, and Steam
//! is not running. A game's scripts are written to get on without all of these.

use std::net::Ipv4Addr;

use crate::heap::{ObjId, Str, Strings, Words};
use crate::schema::{Schema, Type};
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

const NO_SOCKETS: &str = "Scripts have no sockets, as on a machine that is offline.";
const NO_STEAM: &str = "Steam is not running.";

/// Each class, the names of its natives that give the zero value, and why.
const INERT: [(&str, &str, &str); 9] = [
    ("InternetLink", "IsDataPending Resolve GetLastError", NO_SOCKETS),
    (
        "TcpLink",
        "BindPort Listen Open Close IsConnected SendText SendBinary ReadText ReadBinary",
        NO_SOCKETS,
    ),
    ("UdpLink", "BindPort SendText SendBinary ReadText ReadBinary", NO_SOCKETS),
    ("MasterServerLink", "Poll", NO_SOCKETS),
    ("MasterServerUplink", "Reconnect ForceGameStateRefresh LogStatLine", NO_SOCKETS),
    ("GameInfo", "GetServerAddress GetServerRequest ServerResponded", NO_SOCKETS),
    ("GameInfo", "InitializeSteamStatsAndAchievements", NO_STEAM),
    ("SteamStatsAndAchievementsBase", "Initialize", NO_STEAM),
    ("PlayerController", "EnumerateSubscribedSteamWorkshopFiles", NO_STEAM),
];

pub fn register(natives: &mut Natives<Engine>) {
    for (class, names, reason) in INERT {
        for name in names.split_whitespace() {
            natives.of_class(class).add_inert(name, reason);
        }
    }
    natives.of_class("GameInfo").add_inert_with(
        "ServerFailedToRespond",
        "Scripts have no sockets, so it gives `True`, which ends the attempts.",
        || true,
    );
    natives.of_class("InternetLink");
    natives.add("IpAddrToString", |strings: &mut Strings, address: SocketAddress| {
        strings.add(&format!("{}:{}", Ipv4Addr::from(address.host), address.port))
    });
    natives.add(
        "StringToIpAddr",
        |world: &mut World, _: ObjId, text: Str, address: Out<SocketAddress>| {
            let Ok(host) = world.heap.strings.get(text).parse::<Ipv4Addr>() else { return false };
            address.set(world, SocketAddress { host: host.into(), port: 0 });
            true
        },
    );
    natives.add("GetLocalIP", |world: &mut World, _: ObjId, address: Out<SocketAddress>| {
        address.set(world, SocketAddress { host: Ipv4Addr::LOCALHOST.into(), port: 0 });
    });
}

/// The scripts' `IpAddr`.
#[derive(Clone, Copy)]
struct SocketAddress {
    host: u32,
    port: i32,
}

impl Words for SocketAddress {
    const WIDTH: usize = 2;

    fn fits(ty: Type, schema: &Schema) -> bool {
        let Type::Struct(id) = ty else { return false };
        schema[id].fields.iter().map(|&field| schema[field].ty).eq([Type::Int; 2])
    }

    fn read(words: &[u32]) -> SocketAddress {
        SocketAddress { host: words[0], port: words[1] as i32 }
    }

    fn write(self, words: &mut [u32]) {
        words[..2].copy_from_slice(&[self.host, self.port as u32]);
    }
}
