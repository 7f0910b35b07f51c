// A door that opens when it is triggered, and shuts by itself.
// The server sends only the time at which it opened. Each machine plays the rest by itself.
class Door extends Actor
    placeable;

var() float OpenSeconds;
var repnotify float OpenedAt;   // when it opened, on the clock that all machines share

replication
{
    reliable if (Role == ROLE_Authority)
        OpenedAt;
}

// Not `simulated`, so it runs only on the server.
function Trigger(Actor Other, Pawn EventInstigator)
{
    OpenedAt = Level.ServerTime;
    GotoStateSince('Open', OpenedAt);
}

// A client calls this when a `repnotify` variable arrives.
simulated event ReplicatedEvent(name VarName)
{
    if (VarName == 'OpenedAt')
        GotoStateSince('Open', OpenedAt);
}

auto simulated state Shut
{
}

simulated state Open
{
Begin:
    PlaySound(Sound'Doors.Creak');
    Sleep(OpenSeconds);
    GotoState('Shut');
}

defaultproperties
{
    OpenSeconds=3
    RemoteRole=ROLE_SimulatedProxy  // clients get a copy, and run its `simulated` code
    bAlwaysRelevant=True            // however far away they are
}
