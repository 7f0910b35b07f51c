// The fix for ToggleBell: replicate a count, and ring once for each step that it has moved.
class CounterBell extends Actor
    placeable;

var byte RingCount;     // wraps, so up to 255 rings may fall between two updates
var byte HandledCount;  // the count that this client has rung up to
var int Rings;          // how often it has rung on this machine

replication
{
    reliable if (Role == ROLE_Authority)
        RingCount;
}

function Trigger(Actor Other, Pawn EventInstigator)
{
    RingCount++;
    Ring();
}

// The first update has been applied. Its rings are in the past, so count only from here on.
simulated event PostNetBeginPlay()
{
    HandledCount = RingCount;
    bNetNotify = true;
}

simulated event PostNetReceive()
{
    while (HandledCount != RingCount)
    {
        HandledCount++;
        Ring();
    }
}

simulated function Ring()
{
    Log("ring" @ ++Rings);
}

defaultproperties
{
    Tag=Ring
    RemoteRole=ROLE_SimulatedProxy
}
