// What uscript itself uses of Actor, for a game whose Engine lacks some of it.
// Each of these counts only if the game's class and its ancestors have nothing of that name.
class Actor extends Object;

var const LevelInfo Level;
var const Actor Owner;
var Pawn Instigator;
var name Tag;
var float LifeSpan, TimerRate, TimerCounter;
var bool bStatic, bNoDelete, bDeleteMe, bHidden, bTimerLoop;

var Vector Location, Velocity, Acceleration;
var Rotator Rotation, RotationRate, DesiredRotation;
var byte Physics;
var bool bMovable, bBounce, bRotateToDesired, bFixedRotationDir;

var bool bCollideActors, bBlockActors, bBlockPlayers, bProjTarget;
var float CollisionRadius, CollisionHeight;
var const array<Actor> Touching;

var byte DrawType;
var float DrawScale, TransientSoundRadius;
var Vector DrawScale3D;
var Mesh Mesh;
var StaticMesh StaticMesh;
var Sound AmbientSound;

var byte Role, RemoteRole;
var float NetUpdateTime, NetUpdateFrequency, NetPriority;
var bool bClientAuthoritative, bAlwaysRelevant, bOnlyRelevantToOwner, bNetTemporary, bNetInitialRotation;
var bool bNetInitial, bNetOwner, bNetDirty, bNetNotify, bClientTrigger, bTearOff;

event PreBeginPlay();
event BeginPlay();
event PostBeginPlay();
event PostNetBeginPlay();
event SetInitialState();
event Destroyed();
event GainedChild(Actor Other);
event LostChild(Actor Other);
event Tick(float DeltaTime);
event Timer();
event AnimEnd(int Channel);
event Touch(Actor Other);
event UnTouch(Actor Other);
event Bump(Actor Other);
event bool EncroachingOn(Actor Other);
event EncroachedBy(Actor Other);
event HitWall(Vector HitNormal, Actor Wall);
event Landed(Vector HitNormal);
event FellOutOfWorld();
event EndedRotation();
event ClientTrigger();
event PostNetReceive();
event TornOff();

defaultproperties
{
    bMovable=True
    TransientSoundRadius=300
    NetUpdateFrequency=100
    NetPriority=1
}
