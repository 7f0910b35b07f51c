// A song with lights on cue, which starts at the same instant on every machine.
//
// The server announces a stamp a little in the future. Everyone has it before it comes, so
// nobody misses even the first note.
class MusicShow extends Actor
    placeable;

struct Cue
{
    var float Seconds;  // how long it lasts
    var name Lights;    // a looping animation
};

var() Sound Song;
var() array<Cue> Cues;
var() float Notice;     // longer than the worst latency

var repnotify SharedStamp StartsAt;
var int Current;

replication
{
    reliable if (Role == ROLE_Authority)
        StartsAt;
}

function Trigger(Actor Other, Pawn EventInstigator)
{
    StartsAt = StampAfter(StampNow(), Notice);
    GotoStateAt('Performing', StartsAt);
}

simulated event ReplicatedEvent(name VarName)
{
    GotoStateAt('Performing', StartsAt);
}

auto simulated state Dark
{
}

simulated state Performing
{
Begin:
    PlaySoundAt(Song, StartsAt);
    // Each Sleep counts from the previous deadline, so rounding to ticks does not accumulate.
    for (Current = 0; Current < Cues.Length; Current++)
    {
        LoopAnim(Cues[Current].Lights);
        Sleep(Cues[Current].Seconds);
    }
    StopAnimating();
    GotoState('Dark');
}

defaultproperties
{
    Song=Sound'Show.Anthem'
    Cues(0)=(Seconds=2.5,Lights=Sweep)
    Cues(1)=(Seconds=4.0,Lights=Pulse)
    Cues(2)=(Seconds=1.5,Lights=Strobe)
    Notice=1.0

    bNoDelete=True
    RemoteRole=ROLE_SimulatedProxy
}
