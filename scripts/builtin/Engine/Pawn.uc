// A body, which a controller can possess and damage can kill.
class Pawn extends Actor;

var int Health;
var Controller Controller;
var PlayerReplicationInfo PlayerReplicationInfo;

var private bool bHasDied;

replication
{
    reliable if (Role == ROLE_Authority)
        Health, PlayerReplicationInfo;

    reliable if (Role == ROLE_Authority && bNetOwner)
        Controller;
}

event PreBeginPlay()
{
    Instigator = Self;
}

simulated function bool IsPlayerPawn()
{
    return Controller != None && Controller.bIsPlayer;
}

// Whether its controller decides on this machine.
simulated function bool IsLocallyControlled()
{
    if (Controller == None)
        return false;
    return Level.NetMode == NM_Standalone || PlayerController(Controller) == None
        || Controller == Level.GetLocalPlayerController();
}

function PossessedBy(Controller C)
{
    Controller = C;
    PlayerReplicationInfo = C.PlayerReplicationInfo;
    SetOwner(C);
    if (!IsLocallyControlled())
        RemoteRole = ROLE_AutonomousProxy;
}

function UnPossessed()
{
    Controller = None;
    PlayerReplicationInfo = None;
    SetOwner(None);
    if (RemoteRole == ROLE_AutonomousProxy)
        RemoteRole = default.RemoteRole;
}

function TakeDamage(int Damage, Pawn EventInstigator, Vector HitLocation, Vector Momentum, class<DamageType> DamageType)
{
    if (Role < ROLE_Authority || Health <= 0)
        return;
    Health -= Damage;
    if (Health > 0)
        Velocity += Momentum / Mass;
    else if (EventInstigator != None)
        Died(EventInstigator.Controller, DamageType, HitLocation);
    else
        Died(None, DamageType, HitLocation);
}

function GibbedBy(Actor Other)
{
    if (Role < ROLE_Authority)
        return;
    if (Pawn(Other) != None)
        Died(Pawn(Other).Controller, class'DamTypeTelefragged', Location);
    else
        Died(None, class'Gibbed', Location);
}

// Leaves a body, which is never destroyed by this.
function Died(Controller Killer, class<DamageType> DamageType, Vector HitLocation)
{
    local Pawn KillerPawn;

    if (Role < ROLE_Authority || bHasDied)
        return;
    bHasDied = true;
    Health = Min(0, Health);
    if (Level.Game != None)
        Level.Game.Killed(Killer, Controller, Self, DamageType);
    if (Killer != None)
        KillerPawn = Killer.Pawn;
    TriggerEvent(Event, Self, KillerPawn);
    if (Controller != None)
        Controller.PawnDied(Self);
    SetCollision(false, false, false);
    GotoState('Dying');
}

state Dying
{
}

defaultproperties
{
    Health=100
    RemoteRole=ROLE_SimulatedProxy
    bUpdateSimulatedPosition=True
    NetPriority=2
    DrawType=DT_Mesh
    bCollideActors=True
    bBlockActors=True
    bProjTarget=True
    CollisionRadius=34
    CollisionHeight=78
}
