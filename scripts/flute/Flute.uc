// A flute that everyone hears at the same place in its melody, whenever they joined.
//
// PlaySound reaches only those who are there when it is called. So the server replicates when
// the melody began, and each machine works out how far in it should be.
class Flute extends Actor
    placeable;

var() Sound Melody;

var repnotify SharedStamp StartedAt;
var float StartedSecondsIn;     // on this machine; below 0 if it has heard nothing

replication
{
    reliable if (Role == ROLE_Authority)
        StartedAt;
}

function Trigger(Actor Other, Pawn EventInstigator)
{
    StartedAt = StampNow();
    Play();  // the server gets no ReplicatedEvent
}

// Also called for a late joiner's first update.
simulated event ReplicatedEvent(name VarName)
{
    if (VarName == 'StartedAt')
        Play();
}

simulated function Play()
{
    if (PlaySoundAt(Melody, StartedAt))
        StartedSecondsIn = SecondsSince(StartedAt);
    else
        Log("The melody is over.");
}

defaultproperties
{
    Melody=Sound'Flute.Melody'
    StartedSecondsIn=-1
    RemoteRole=ROLE_SimulatedProxy
}
