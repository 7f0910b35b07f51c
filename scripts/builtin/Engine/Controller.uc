// The will behind a pawn.
class Controller extends Actor
    abstract;

var Pawn Pawn;
var PlayerReplicationInfo PlayerReplicationInfo;
var class<PlayerReplicationInfo> PlayerReplicationInfoClass;
var Controller nextController;
var bool bIsPlayer;

replication
{
    reliable if (Role == ROLE_Authority)
        Pawn, PlayerReplicationInfo;
}

event PreBeginPlay()
{
    if (Level.NetMode != NM_Client)
    {
        nextController = Level.ControllerList;
        Level.ControllerList = Self;
    }
}

simulated event Destroyed()
{
    local Controller Before;

    if (Level.ControllerList == Self)
        Level.ControllerList = nextController;
    for (Before = Level.ControllerList; Before != None; Before = Before.nextController)
        if (Before.nextController == Self)
            Before.nextController = nextController;
}

function Possess(Pawn aPawn)
{
    Pawn = aPawn;
    aPawn.PossessedBy(Self);
}

function UnPossess()
{
    if (Pawn != None)
        Pawn.UnPossessed();
    Pawn = None;
}

function PawnDied(Pawn P)
{
    if (P == Pawn)
        UnPossess();
}

defaultproperties
{
    bHidden=True
    bOnlyRelevantToOwner=True
    RemoteRole=ROLE_None
    PlayerReplicationInfoClass=class'PlayerReplicationInfo'
}
