// Anything that is in the world: it ticks, waits, collides and replicates.
class Actor extends Object
    abstract
    native;

enum ENetRole { ROLE_None, ROLE_DumbProxy, ROLE_SimulatedProxy, ROLE_AutonomousProxy, ROLE_Authority };

// Only falling, rotating and projectile physics move an actor.
enum EPhysics
{
    PHYS_None, PHYS_Walking, PHYS_Falling, PHYS_Swimming, PHYS_Flying, PHYS_Rotating, PHYS_Projectile,
    PHYS_Interpolating, PHYS_MovingBrush, PHYS_Spider, PHYS_Trailer, PHYS_Ladder, PHYS_RootMotion,
    PHYS_Karma, PHYS_KarmaRagDoll, PHYS_Hovering, PHYS_CinMotion
};

enum EDrawType
{
    DT_None, DT_Sprite, DT_Mesh, DT_Brush, DT_RopeSprite, DT_VerticalSprite, DT_Terraform,
    DT_SpriteAnimOnce, DT_StaticMesh, DT_DrawType, DT_Particle, DT_AntiPortal, DT_FluidSurface
};

enum ERenderStyle
{
    STY_None, STY_Normal, STY_Masked, STY_Translucent, STY_Modulated, STY_Alpha, STY_Additive,
    STY_Subtractive, STY_Particle, STY_AlphaZ
};

enum ELightType
{
    LT_None, LT_Steady, LT_Pulse, LT_Blink, LT_Flicker, LT_Strobe, LT_BackdropLight, LT_SubtlePulse,
    LT_TexturePaletteOnce, LT_TexturePaletteLoop, LT_FadeOut
};

enum ESurfaceTypes
{
    EST_Default, EST_Rock, EST_Dirt, EST_Metal, EST_Wood, EST_Plant, EST_Flesh, EST_Ice, EST_Snow,
    EST_Water, EST_Glass,
    EST_Custom00, EST_Custom01, EST_Custom02, EST_Custom03, EST_Custom04, EST_Custom05, EST_Custom06,
    EST_Custom07, EST_Custom08, EST_Custom09, EST_Custom10, EST_Custom11, EST_Custom12, EST_Custom13,
    EST_Custom14, EST_Custom15, EST_Custom16, EST_Custom17, EST_Custom18, EST_Custom19, EST_Custom20,
    EST_Custom21, EST_Custom22, EST_Custom23, EST_Custom24, EST_Custom25, EST_Custom26, EST_Custom27,
    EST_Custom28, EST_Custom29, EST_Custom30, EST_Custom31
};

enum ESoundSlot { SLOT_None, SLOT_Misc, SLOT_Pain, SLOT_Interact, SLOT_Ambient, SLOT_Talk, SLOT_Interface };
enum EKillZType { KILLZ_None, KILLZ_Lava, KILLZ_Suicide };

// ---- Its place in the game.

var const LevelInfo Level;
var const Actor Owner;
var Pawn Instigator;            // who is to blame for what it does; handed down by Spawn
var() name Tag;                 // the event that triggers it
var() name Event;               // the event that it triggers
var() name InitialState;        // takes the place of the auto state
var() float LifeSpan;           // seconds until it is destroyed; 0 is for ever
var const bool bStatic;         // never ticks, moves or is destroyed
var() const bool bNoDelete;     // placed in the map on every machine, and never destroyed
var const bool bDeleteMe;       // it has been destroyed
var() bool bHidden;

var float TimerRate;
var const float TimerCounter;
var bool bTimerLoop;

// ---- Movement.

var() const Vector Location;
var() const Rotator Rotation;
var() Vector Velocity;
var Vector Acceleration;
var() const EPhysics Physics;
var() float Mass;
var() bool bMovable;
var() bool bBounce;             // a fall onto a blocker calls HitWall, not Landed
var() bool bFixedRotationDir;
var() bool bRotateToDesired;
var() Rotator RotationRate;
var() Rotator DesiredRotation;

// ---- Collision: an upright cylinder about Location.

var() const float CollisionRadius;
var() const float CollisionHeight;  // half of the whole height
var() const bool bCollideActors;
var() bool bBlockActors;
var() bool bProjTarget;
var bool bCollideWorld, bBlockPlayers;
var const array<Actor> Touching;

// ---- Replication.

var ENetRole RemoteRole, Role;
var float NetUpdateTime;        // when the server next considers it; a past time forces that
var float NetUpdateFrequency;
var float NetPriority;
var bool bAlwaysRelevant;
var bool bOnlyRelevantToOwner;
var const bool bNetTemporary;   // clients get its first update and nothing more
var bool bTearOff;              // clients get a last update, and then authority over their copies
var bool bClientTrigger;        // a change of it calls ClientTrigger on clients
var bool bNetNotify;            // each update calls PostNetReceive
var bool bReplicateMovement;
var bool bUpdateSimulatedPosition;
var bool bReplicateInstigator;
var bool bSkipActorPropertyReplication;
var bool bNoRepMesh;
var const bool bNetInitialRotation;
var const bool bClientAuthoritative;
var bool bOnlyDirtyReplication, bReplicateAnimations;

// For replication conditions: about the client that is being updated.
var const bool bNetInitial, bNetOwner, bNetDirty;

// ---- Sound.

var() Sound AmbientSound;
var() float TransientSoundRadius, TransientSoundVolume, SoundRadius;
var() byte SoundVolume, SoundPitch;

// ---- Rendering and the editor. The engine only replicates some of these.

var() const EDrawType DrawType;
var() const Mesh Mesh;
var() const StaticMesh StaticMesh;
var() const float DrawScale;
var() const Vector DrawScale3D;
var() Vector PrePivot;
var() ERenderStyle Style;
var() Material Texture;
var() array<Material> Skins;
var() Material OverlayMaterial;
var() float OverlayTimer;       // how long OverlayMaterial lasts in all; it does not count down
var() byte AmbientGlow;
var() ELightType LightType;
var() float LightBrightness, LightRadius;
var() byte LightHue, LightSaturation, LightPeriod, LightPhase, LightCone, MaxLights;
var() float ScaleGlow, CullDistance, LODBias;
var() ESurfaceTypes SurfaceType;
var() bool bUnlit, bDynamicLight, bUseDynamicLights, bDramaticLighting, bUseCylinderCollision;
var() bool bCorona, bActorShadows, bShadowCast, bStaticLighting, bAcceptsProjectors;
var() bool bDirectional, bEdShouldSnap, bHiddenEd;
var bool bCanBeDamaged, bGameRelevant;

replication
{
    unreliable if (Role == ROLE_Authority && bReplicateMovement
        && (bNetInitial || (!bSkipActorPropertyReplication
            && (RemoteRole == ROLE_DumbProxy || (RemoteRole == ROLE_SimulatedProxy && bUpdateSimulatedPosition)))))
        Location;

    unreliable if (Role == ROLE_Authority && bReplicateMovement && (DrawType == DT_Mesh || DrawType == DT_StaticMesh)
        && (bNetInitial || (!bSkipActorPropertyReplication
            && (RemoteRole == ROLE_DumbProxy || (RemoteRole == ROLE_SimulatedProxy && bUpdateSimulatedPosition)))))
        Rotation;

    unreliable if (Role == ROLE_Authority && bReplicateMovement && (bNetInitial || !bSkipActorPropertyReplication)
        && ((RemoteRole == ROLE_SimulatedProxy && (bNetInitial || bUpdateSimulatedPosition))
            || (RemoteRole == ROLE_DumbProxy && Physics == PHYS_Falling)))
        Velocity;

    unreliable if (Role == ROLE_Authority && bReplicateMovement && (bNetInitial || !bSkipActorPropertyReplication)
        && (RemoteRole == ROLE_DumbProxy || (RemoteRole == ROLE_SimulatedProxy && bNetInitial)))
        Physics;

    unreliable if (Role == ROLE_Authority && bReplicateMovement && (bNetInitial || !bSkipActorPropertyReplication)
        && Physics == PHYS_Rotating && RemoteRole != ROLE_AutonomousProxy)
        bFixedRotationDir, bRotateToDesired, RotationRate, DesiredRotation;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication))
        bHidden, bClientTrigger, bTearOff, Role, RemoteRole, bNetOwner, bCollideActors, bCollideWorld,
        DrawType, DrawScale, Style, Texture, LightType, AmbientSound;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication)
        && (bCollideActors || bCollideWorld))
        bBlockActors, bProjTarget, CollisionRadius, CollisionHeight;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication) && bNetOwner)
        Owner;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication) && bReplicateInstigator)
        Instigator;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication)
        && DrawType == DT_Mesh && !bNoRepMesh)
        Mesh;

    unreliable if (Role == ROLE_Authority && (bNetInitial || !bSkipActorPropertyReplication) && DrawType == DT_StaticMesh)
        StaticMesh;

    unreliable if (Role == ROLE_Authority)
        OverlayMaterial, OverlayTimer;
}

// ---- Life.

native final function Actor Spawn(class<Actor> SpawnClass, optional Actor SpawnOwner, optional name SpawnTag,
    optional Vector SpawnLocation, optional Rotator SpawnRotation);
native final function bool Destroy();
native final function SetOwner(Actor NewOwner);

// Warns, and destroys the actor.
native final function Error(coerce string S);

event PreBeginPlay();
event BeginPlay();
event PostBeginPlay();
event PostNetBeginPlay();
event Destroyed();
event GainedChild(Actor Other);
event LostChild(Actor Other);
function Reset();

simulated event SetInitialState()
{
    if (InitialState == '')
        GotoState('Auto');
    else
        GotoState(InitialState);
}

// ---- Time.

native final latent function Sleep(float Seconds);
native final function SetTimer(float NewTimerRate, bool bLoop);

event Tick(float DeltaTime);
event Timer();

// ---- Events between actors. They never leave the machine.

event Trigger(Actor Other, Pawn EventInstigator);
event UnTrigger(Actor Other, Pawn EventInstigator);
event UsedBy(Pawn User);
event TakeDamage(int Damage, Pawn EventInstigator, Vector HitLocation, Vector Momentum, class<DamageType> DamageType);

simulated event TriggerEvent(name EventName, Actor Other, Pawn EventInstigator)
{
    local Actor Listener;

    if (EventName != '')
    {
        TraceEvent(EventName);
        foreach DynamicActors(class'Actor', Listener, EventName)
            Listener.Trigger(Other, EventInstigator);
    }
}

function UntriggerEvent(name EventName, Actor Other, Pawn EventInstigator)
{
    local Actor Listener;

    if (EventName != '')
        foreach DynamicActors(class'Actor', Listener, EventName)
            Listener.UnTrigger(Other, EventInstigator);
}

// ---- Iterators.

native final iterator function AllActors(class<Actor> BaseClass, out Actor Actor, optional name MatchTag);
native final iterator function DynamicActors(class<Actor> BaseClass, out Actor Actor, optional name MatchTag);
native final iterator function ChildActors(class<Actor> BaseClass, out Actor Actor);
native final iterator function TouchingActors(class<Actor> BaseClass, out Actor Actor);
native final iterator function RadiusActors(class<Actor> BaseClass, out Actor Actor, float Radius, optional Vector Loc);
native final iterator function CollidingActors(class<Actor> BaseClass, out Actor Actor, float Radius, optional Vector Loc);
native final iterator function VisibleActors(class<Actor> BaseClass, out Actor Actor, optional float Radius, optional Vector Loc);
native final iterator function VisibleCollidingActors(class<Actor> BaseClass, out Actor Actor, float Radius,
    optional Vector Loc, optional bool bIgnoreHidden);

// ---- Movement and collision.

native final function bool SetLocation(Vector NewLocation);
native final function bool SetRotation(Rotator NewRotation);
native final function bool Move(Vector Delta);
native final function SetPhysics(EPhysics NewPhysics);
native final function SetCollision(optional bool NewColActors, optional bool NewBlockActors, optional bool NewBlockPlayers);
native final function bool SetCollisionSize(float NewRadius, float NewHeight);
native final function bool FastTrace(Vector TraceEnd, optional Vector TraceStart);
native final function Actor Trace(out Vector HitLocation, out Vector HitNormal, Vector TraceEnd, optional Vector TraceStart,
    optional bool bTraceActors, optional Vector Extent, optional out Material Material);

event Touch(Actor Other);
event UnTouch(Actor Other);
event Bump(Actor Other);
event bool EncroachingOn(Actor Other);  // true refuses the place
event EncroachedBy(Actor Other);
event HitWall(Vector HitNormal, Actor HitWall);
event Landed(Vector HitNormal);
event EndedRotation();

simulated event FellOutOfWorld(EKillZType KillType)
{
    SetPhysics(PHYS_None);
    Destroy();
}

// ---- Animation and sound.

native final function bool PlayAnim(name Sequence, optional float Rate, optional float TweenTime, optional int Channel);
native final function bool LoopAnim(name Sequence, optional float Rate, optional float TweenTime, optional int Channel);
native final function bool TweenAnim(name Sequence, float Time, optional int Channel);
native final function bool HasAnim(name Sequence);
native final function bool IsAnimating(optional int Channel);
native final function GetAnimParams(int Channel, out name OutSeqName, out float OutAnimFrame, out float OutAnimRate);
native final function AnimStopLooping(optional int Channel);
native final function StopAnimating(optional bool ClearAllButBase);
native final latent function FinishAnim(optional int Channel);

event AnimEnd(int Channel);

native final function PlaySound(Sound Sound, optional ESoundSlot Slot, optional float Volume, optional bool bNoOverride,
    optional float Radius, optional float Pitch, optional bool Attenuate);
native simulated final function PlayOwnedSound(Sound Sound, optional ESoundSlot Slot, optional float Volume,
    optional bool bNoOverride, optional float Radius, optional float Pitch, optional bool Attenuate);
native final function float GetSoundDuration(Sound Sound);

// ---- Looks.

native final function SetDrawType(EDrawType NewDrawType);
native final function SetDrawScale(float NewScale);
native final function SetDrawScale3D(Vector NewScale3D);
native final function SetStaticMesh(StaticMesh NewStaticMesh);
native simulated final function LinkMesh(Mesh NewMesh, optional bool bKeepAnim);

simulated function SetOverlayMaterial(Material Mat, float Time, bool bOverride)
{
    if (!bOverride && OverlayMaterial != None && OverlayMaterial != Mat)
        return;
    OverlayMaterial = Mat;
    // Only a change of OverlayTimer restarts the countdown, here and on clients.
    if (Mat != None && OverlayTimer == Time)
        Time += 0.001;
    OverlayTimer = Time;
    NetUpdateTime = Level.TimeSeconds - 1;
}

// ---- On a client's copy. Each needs `simulated` to run on a simulated or dumb proxy.

event ClientTrigger();
event PostNetReceive();
event TornOff();

defaultproperties
{
    Role=ROLE_Authority
    RemoteRole=ROLE_DumbProxy
    NetUpdateFrequency=100
    NetPriority=1
    bReplicateMovement=True
    bMovable=True
    Mass=100
    CollisionRadius=22
    CollisionHeight=22
    TransientSoundRadius=300
    DrawType=DT_Sprite
    DrawScale=1
    DrawScale3D=(X=1,Y=1,Z=1)
}
