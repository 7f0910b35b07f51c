//! The natives of a game's `Engine` that do nothing on purpose, and why.
//!
//! A native is inert if scripts get on as well without it: either they cannot tell, or they get an
//! answer that the game can give too. It does not warn. These are added first, so a native that is
//! implemented elsewhere in `hosted` takes the place of its entry here.

use super::NativeGroup;
use crate::heap::ObjId;
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

/// These give the zero value.
const INERT: &[NativeGroup] = &[
    NativeGroup {
        reason: "Nothing is rendered.",
        natives: &[
            (
                "Actor",
                "DrawDebugLine DrawStayingDebugLine DrawDebugCircle DrawDebugSphere \
                 ClearStayingDebugLines KDrawRigidBodyState ResetStaticFilterState",
            ),
            ("FluidSurfaceInfo", "Pling"),
            ("HUD", "Draw3DLine DrawCanvasLine StaticDrawCanvasLine"),
            ("KVehicle", "GraphData"),
            ("LevelInfo", "ForceLoadTexture UpdateDistanceFogLOD IsSoftwareRendering"),
            ("ParticleEmitter", "SpawnParticle Trigger Reset"),
            (
                "PlayerController",
                "PostFX_IsReady PostFX_IsBloomCapable PostFX_SetActive PostFX_IsActive \
                 PostFX_SetParameter",
            ),
            (
                "Projector",
                "AttachProjector DetachProjector AbandonProjector AttachActor DetachActor",
            ),
            ("SVehicle", "GraphData"),
            ("ScriptedTexture", "DrawText DrawTile DrawPortal"),
            ("TrailEmitter", "ResetTrail"),
            ("xProcMesh", "ProcPling"),
        ],
    },
    NativeGroup {
        reason: "A mesh has no skeleton to pose.",
        natives: &[
            (
                "Actor",
                "AnimBlendParams AnimBlendToAlpha EnableChannelNotify LinkSkelAnim BoneRefresh \
                 LockRootMotion SetBoneScale SetBoneDirection SetBoneLocation SetBoneRotation \
                 GetRootLocationDelta GetRootRotationDelta PlayLIPSincAnim StopLIPSincAnim \
                 HasLIPSincAnim IsPlayingLIPSincAnim CurrentLIPSincAnim SetAnimFrame \
                 FreezeAnimAt IsTweening",
            ),
            ("Pawn", "SetTwistLook"),
        ],
    },
    NativeGroup {
        reason: "There is no music, speech or force feedback.",
        natives: &[
            (
                "Actor",
                "TextToSpeech AllowMusicPlayback PlayMusic StopMusic StopAllMusic PlayStream \
                 SeekStream PauseStream StopStream AdjustVolume ForceFeedbackSupported \
                 PlayFeedbackEffect StopFeedbackEffect ChangeSpringFeedbackEffect \
                 ChangeBaseParamsFeedbackEffect",
            ),
            ("GameInfo", "LoadSRGrammar"),
            ("StreamInteraction", "IsPaused"),
        ],
    },
    NativeGroup {
        reason: "No ragdoll is ever available, so scripts play a death animation instead.",
        natives: &[
            ("Actor", "KMakeRagdollAvailable KIsRagdollAvailable KFreezeRagdoll"),
            ("Pawn", "GetRagDollFrames"),
        ],
    },
    NativeGroup {
        reason: "There is no keyboard or clipboard.",
        natives: &[
            ("Actor", "CopyObjectToClipboard"),
            ("PlayerController", "ResetKeyboard ResetInput CopyToClipboard PasteFromClipboard"),
        ],
    },
    NativeGroup {
        reason: "Scripts write no logs or demos to disk.",
        natives: &[("Actor", "DemoPlaySound"), ("FileLog", "OpenLog CloseLog Logf")],
    },
    NativeGroup {
        reason: "Every machine has every package.",
        natives: &[("Actor", "AddToPackageMap")],
    },
    NativeGroup {
        reason: "A machine is always in an ordinary level of the full game.",
        natives: &[("LevelInfo", "IsEntry IsDemoBuild IsPendingConnection")],
    },
    NativeGroup {
        reason: "It prepares data for the game's own C++ code or its editor.",
        natives: &[
            ("Actor", "ShouldBeHidden"),
            ("NavigationPoint", "SetBaseDistance"),
            ("Pickup", "AddToNavigation RemoveFromNavigation"),
            ("Weapon", "InitWeaponFires"),
        ],
    },
    NativeGroup {
        reason: "It only informs an online service.",
        natives: &[
            ("GameInfo", "IsVACSecured UpdateSteamUserData"),
            ("PlayerController", "Advertising_EnterZone Advertising_ExitZone OpenUPNPPorts"),
        ],
    },
    NativeGroup {
        reason: "It serves the game's own debugging tools.",
        natives: &[("Actor", "DebugClock DebugUnclock")],
    },
    NativeGroup {
        reason: "A level has no walls, stairs or ladders, and no pickup counts as special.",
        natives: &[
            ("Controller", "PickWallAdjust EndClimbLadder FindBestSuperPickup"),
            ("PlayerController", "FindStairRotation"),
        ],
    },
];

pub fn register(natives: &mut Natives<Engine>) {
    for group in INERT {
        for (class, name) in group.members() {
            natives.of_class(class).add_inert(name, group.reason);
        }
    }
    natives.of_class("Actor");
    for name in ["Clock", "UnClock"] {
        natives.add_inert_with(
            name,
            "Scripts take no time to run, so it measures 0.",
            |world: &mut World, _: ObjId, time: Out<f32>| time.set(world, 0.0),
        );
    }
    natives.add_inert_with("PlayerCanSeeMe", "There are no walls, so it gives `True`.", || true);
    natives.of_class("PlayerController").add_inert_with(
        "CheckSpeedHack",
        "No client's clock runs fast enough to count as cheating, so it gives `True`.",
        || true,
    );
}
