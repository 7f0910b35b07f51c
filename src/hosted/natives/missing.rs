//! Says what becomes of each native that a game's `Core` and `Engine` declare, and why those that
//! are missing are so.
//!
//! The table here is consulted only for a declaration to which nothing is bound. Delete an entry
//! once its native is written, or it would be given as the reason where a game merely declares that
//! native with other types.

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
        reason: "A run has only one level.",
        natives: &[("PlayerController", "GetEntryLevel")],
    },
    NativeGroup {
        reason: "There is no list of the installed maps, skins and other content.",
        natives: &[
            ("Actor", "GetNextSkin GetCacheEntry MoveCacheEntry"),
            ("GameInfo", "GetSavedGames"),
        ],
    },
    NativeGroup {
        reason: "An asset is a placeholder, with no size, frames or notifies.",
        natives: &[("Actor", "AnimIsInGroup GetNotifyChannel")],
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
                "PlayerController",
                "PurchaseCharacter GetSubscribedSteamWorkshopFileDetails \
                 DownloadSubscribedSteamWorkshopFile",
            ),
            (
                "SteamStatsAndAchievementsBase",
                "GetStatsAndAchievements GetStatInt GetStatFloat GetStatAverage \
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

#[cfg(test)]
mod tests {
    use super::why_missing;

    #[test]
    fn a_native_that_is_written_has_no_reason_to_be_missing() {
        assert!(why_missing("Actor", "GetNextSkin").is_some());
        assert_eq!(why_missing("Actor", "GetMapName"), None);
        assert_eq!(why_missing("Canvas", "DrawText"), None);
        assert_eq!(why_missing("Interaction", "ConsoleCommand"), None);
    }
}
