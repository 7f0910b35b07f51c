// A stand-in for a game's own Engine. It is laid out unlike the built-in one, and lacks much of it.
class Actor extends Object
    abstract
    native;

enum ENetRole { ROLE_None, ROLE_DumbProxy, ROLE_SimulatedProxy, ROLE_AutonomousProxy, ROLE_Authority };
enum EPhysics { PHYS_None, PHYS_Walking, PHYS_Falling, PHYS_Swimming, PHYS_Flying, PHYS_Rotating, PHYS_Projectile };

struct PointRegion
{
    var int Leaf;
    var ZoneInfo Zone;
};

var int Glow;
var const PointRegion Region;
var const Actor Base;
var const Vector RelativeLocation;
var const array<Actor> Attached;
var const Vector Location;
var ENetRole RemoteRole, Role;
var const EPhysics Physics;
var float DrawScale;
var name Tag;
var const Actor Owner;
var const LevelInfo Level;
var bool bAlwaysRelevant, bOnlyRelevantToOwner, bNoDelete, bNetOwner;
var const PhysicsVolume PhysicsVolume;
var Actor PendingTouch;
var bool bBlockZeroExtentTraces, bBlockNonZeroExtentTraces, bHighDetail, bNotOnDedServer;
var const bool bAlwaysTick;
var Object OverlayMaterial;
var float OverlayTimer, ClientOverlayTimer, ClientOverlayCounter;

// Unlike ours, this block has Glow and lacks DrawScale.
replication
{
    reliable if (Role == ROLE_Authority)
        Glow, Role, RemoteRole, Owner, bNetOwner, OverlayMaterial, OverlayTimer;
}

native final function Actor Spawn(class<Actor> Kind, optional Actor NewOwner, optional name NewTag,
    optional Vector At, optional Rotator Facing);
native final function bool Destroy();
native final latent function Sleep(float Seconds);
native final function SetTimer(float Rate, bool bLoop);
native final function Actor Trace(out Vector At, out Vector Facing, Vector End, optional Vector Start,
    optional bool bActors, optional Vector Extent);
native final function SetPhysics(EPhysics NewPhysics);
native final function bool SetLocation(Vector NewLocation);
native final function bool SetRotation(Rotator NewRotation);
native final function SetOwner(Actor NewOwner);
native final function SetBase(Actor NewBase);
native final function bool SetRelativeLocation(Vector Offset);
native final function MakeNoise(float Loudness);
native function string ConsoleCommand(string Command);
native final iterator function AllActors(class<Actor> Kind, out Actor Each, optional name WithTag);

// uscript has none of these three.
native final function int CountPolygons();
native final latent function FinishRendering();
native final iterator function LitActors(class<Actor> Kind, out Actor Each);

event PostBeginPlay();
event ZoneChange(ZoneInfo NewZone);
event PhysicsVolumeChange(PhysicsVolume NewVolume);
event PostTouch(Actor Other);
event Landed(Vector HitNormal);
event Trigger(Actor Other, Pawn EventInstigator);

simulated event SetInitialState()
{
    GotoState('Auto');
}

simulated function TriggerEvent(name EventName, Actor Other, Pawn EventInstigator)
{
    local Actor Each;

    foreach AllActors(class'Actor', Each, EventName)
        Each.Trigger(Other, EventInstigator);
}

defaultproperties
{
    DrawScale=1
    bBlockZeroExtentTraces=True
    bBlockNonZeroExtentTraces=True
}
