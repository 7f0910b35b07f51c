//! Says what becomes of each native that a game's `Core` and `Engine` declare, and why those that
//! are missing are so.
//!
//! The table here is consulted only for a native that nothing implements. So an entry stops showing
//! as soon as its native is written, and can then be deleted.

use super::NativeGroup;
use crate::compile::is_intrinsic;
use crate::schema::{Flags, FuncId};
use crate::world::Game;

/// What becomes of a call of one native.
pub struct NativeSupport {
    pub function: FuncId,
    /// A call warns, and gives the zero value.
    pub is_missing: bool,
    /// Why it is missing, or else why it is inert.
    pub reason: Option<&'static str>,
}

/// Surveys the natives of `Core` and `Engine`.
pub fn survey_natives(game: &Game) -> Vec<NativeSupport> {
    let schema = &game.program().schema;
    let bound = crate::hosted::all_natives(schema).survey(schema);
    let mut found = Vec::new();
    for (function, declared) in (0..).map(FuncId).zip(&schema.functions) {
        let package = schema.text(schema[declared.class].package);
        let is_surveyed = ["Core", "Engine"].iter().any(|it| it.eq_ignore_ascii_case(package));
        if !is_surveyed || !declared.flags.contains(Flags::NATIVE) {
            continue;
        }
        let (is_missing, reason) = match bound.get(&function) {
            Some(&reason) => (false, reason),
            None if is_intrinsic(schema, declared) => (false, None),
            None => {
                (true, why_missing(schema.class_name(declared.class), schema.text(declared.name)))
            }
        };
        found.push(NativeSupport { function, is_missing, reason });
    }
    found
}

fn why_missing(class: &str, name: &str) -> Option<&'static str> {
    let is_it = |(listed_class, listed_name): (&str, &str)| {
        listed_class.eq_ignore_ascii_case(class) && listed_name.eq_ignore_ascii_case(name)
    };
    MISSING.iter().find(|group| group.members().any(is_it)).map(|group| group.reason)
}

const MISSING: &[NativeGroup] = &[
    NativeGroup { reason: "A level has no terrain.", natives: &[("TerrainInfo", "PokeTerrain")] },
    NativeGroup {
        reason: "A client has no screen to draw on or to measure.",
        natives: &[
            (
                "Canvas",
                "StrLen DrawActor DrawTileClipped DrawTextClipped TextSize WorldToScreen \
                 GetCameraLocation SetScreenLight SetScreenProjector DrawScreenActor Clear \
                 WrapStringToArray WrapText DrawTilePartialStretched DrawTileStretched \
                 DrawTileJustified DrawTileScaled DrawTextJustified DrawActorClipped \
                 DrawPositionedActor DrawBoundActor DrawText DrawTile DrawPortal",
            ),
            ("Interaction", "Initialize WorldToScreen ScreenToWorld"),
            ("ScriptedTexture", "TextSize"),
        ],
    },
    NativeGroup { reason: "There is no console.", natives: &[("Interaction", "ConsoleCommand")] },
    NativeGroup {
        reason: "A run has only one level.",
        natives: &[
            ("InteractionMaster", "Travel"),
            ("PlayerController", "ClientTravel GetEntryLevel"),
        ],
    },
    NativeGroup {
        reason: "There is no list of the installed maps, skins and other content.",
        natives: &[
            ("Actor", "GetMapName GetNextSkin GetCacheEntry MoveCacheEntry"),
            (
                "CacheManager",
                "InitCache Is2003Content Is2004Content IsBPContent IsDefaultContent \
                 GetGameTypeList GetMapList GetWeaponList GetVehicleList GetCrosshairList \
                 GetMutatorList GetAnnouncerList GetTeamSymbolList GetGameRecord GetMapRecord \
                 GetMutatorRecord GetWeaponRecord GetVehicleRecord GetAnnouncerRecord",
            ),
            ("GameInfo", "LoadMapList GetSavedGames"),
        ],
    },
    NativeGroup {
        reason: "An asset is a placeholder, with no size, frames or notifies.",
        natives: &[
            ("Actor", "AnimIsInGroup GetNotifyChannel"),
            ("Material", "MaterialUSize MaterialVSize"),
        ],
    },
    NativeGroup {
        reason: "Karma, the game's rigid-body physics, is not simulated.",
        natives: &[
            (
                "Actor",
                "KGetSimParams KSetSimParams KGetRigidBodyState KSetInertiaTensor \
                 KGetInertiaTensor KGetCOMPosition KWake KIsAwake KAddImpulse KAddAngularImpulse \
                 KDisableCollision KEnableCollision KSetSkelVel KGetSkelMass KScaleJointLimits \
                 KAddBoneLifter KRemoveLifterFromBone KRemoveAllBoneLifters",
            ),
            ("KConstraint", "KUpdateConstraintParams KGetConstraintForce KGetConstraintTorque"),
            ("KarmaParamsCollision", "CalcContactRegion"),
            ("SVehicle", "UpdateVehicle"),
        ],
    },
    NativeGroup {
        reason: "Movers do not interpolate, and cutscenes and movies do not play.",
        natives: &[
            ("Actor", "FinishInterpolation"),
            (
                "Movie",
                "Open Close Play Pause IsPaused StopNow StopAtEnd IsPlaying GetWidth GetHeight",
            ),
            ("SceneManager", "GetTotalSceneTime AbortScene"),
            ("SceneSubtitles", "ProcessEvent"),
        ],
    },
    NativeGroup {
        reason: "The music player needs the user's files and folders.",
        natives: &[
            ("Stream", "SaveID3Tag LoadID3Tag"),
            (
                "StreamInterface",
                "GetBaseDirectory GetDriveLetters GetDirectoryContents CreateDirectory \
                 RemoveDirectory ValidDirectory CreateStream ValidFile LoadPlaylist",
            ),
            ("StreamTag", "DumpTag"),
        ],
    },
    NativeGroup {
        reason: "It needs Steam or another online service.",
        natives: &[
            ("AdAsset", "GetLastErrorString SetVisible Displayed HasBeenDisplayed GetState"),
            (
                "GameInfo",
                "InitializeSteamStatsAndAchievements GetServerAddress GetServerRequest \
                 ServerFailedToRespond ServerResponded",
            ),
            (
                "PlayerController",
                "CharacterAvailable PurchaseCharacter EnumerateSubscribedSteamWorkshopFiles \
                 GetSubscribedSteamWorkshopFileDetails DownloadSubscribedSteamWorkshopFile",
            ),
            (
                "SteamStatsAndAchievementsBase",
                "Initialize GetStatsAndAchievements GetStatInt GetStatFloat GetStatAverage \
                 GetAchievementCompleted InitStatInt InitStatFloat SetStatInt SetStatFloat \
                 SetStatAverage SetNetDirty FlushStatToSteamInt FlushStatToSteamFloat \
                 FlushStatToSteamAverage SetAchievementCompleted FlushStatsToSteamDatabase \
                 GetAchievementDescription DoPotato GetOwnedWeaponDLC OwnsWeaponDLC \
                 PurchaseWeaponDLC ShowWorkshopContent GetSteamUserID SteamAPICall",
            ),
        ],
    },
    NativeGroup {
        reason: "It checks a player's CD key or installed files.",
        natives: &[
            ("PlayerController", "ClientValidate ServerValidationResponse"),
            ("Security", "NativePerform LocalPerform"),
        ],
    },
    NativeGroup {
        reason: "Sounds reach a client only through `PlaySound` and its relatives.",
        natives: &[("PlayerController", "ClientHearSound")],
    },
    NativeGroup {
        reason: "Only the game's own command-line tool runs commandlets.",
        natives: &[("Commandlet", "Main")],
    },
];
