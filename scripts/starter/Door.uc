// A door that opens when it is triggered, and shuts by itself.
// The server sends only when it opened. Each machine then plays the rest for itself.
class Door extends Actor
    placeable;

var() float OpenSeconds;
var repnotify float OpenedAt;   // a stamp of the shared clock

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

// On a client: a `repnotify` variable has arrived.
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
