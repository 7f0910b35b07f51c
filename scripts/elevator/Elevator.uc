// A placed elevator that goes up, waits and comes down. A whole trip costs one replicated stamp.
//
// Its height is never sent. It is a function of the shared clock, so it is the same everywhere,
// also for someone who joins during the trip.
class Elevator extends Actor
    placeable;

var() float Travel;       // how far it rises, in units
var() float RideSeconds, WaitSeconds;

var repnotify SharedStamp CalledAt;

var Vector Bottom;
var float FromHeight, ToHeight;
var SharedStamp RideBegan;

replication
{
    reliable if (Role == ROLE_Authority)
        CalledAt;
}

simulated event PostBeginPlay()
{
    Bottom = Location;
}

simulated event ReplicatedEvent(name VarName)
{
    GotoStateAt('Running', CalledAt);
}

auto simulated state Parked
{
    function Trigger(Actor Other, Pawn EventInstigator)
    {
        CalledAt = StampNow();
        GotoStateAt('Running', CalledAt);
    }
}

// While a late joiner catches up, StampNow gives the time being replayed, so
// RideBegan gets the same value as on the server.
simulated function BeginRide(float NewHeight)
{
    FromHeight = ToHeight;
    ToHeight = NewHeight;
    RideBegan = StampNow();
    PlaySound(Sound'Elevator.Motor');
}

simulated state Running
{
    simulated event Tick(float DeltaTime)
    {
        local float Done;

        Done = FClamp(SecondsSince(RideBegan) / RideSeconds, 0, 1);
        SetLocation(Bottom + vect(0,0,1) * Lerp(Done, FromHeight, ToHeight));
    }

Begin:
    BeginRide(Travel);
    Sleep(RideSeconds);
    if (!bCatchingUp)
        Log("Top floor.");
    Sleep(WaitSeconds);
    BeginRide(0);
    Sleep(RideSeconds);
    SetLocation(Bottom);
    GotoState('Parked');
}

defaultproperties
{
    Travel=400
    RideSeconds=4
    WaitSeconds=2

    // Every client loads it with the map, and so has the properties that the map gave it.
    bNoDelete=True
    RemoteRole=ROLE_SimulatedProxy
    bReplicateMovement=False
}
