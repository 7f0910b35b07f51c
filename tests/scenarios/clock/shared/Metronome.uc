class Metronome extends Actor;

var repnotify float Stamp;
var int Beats, Replayed, Rings, Ticks, Ends;
var float LastBeat;
var string Draws;

replication
{
    reliable if (Role == ROLE_Authority)
        Stamp;
}

function Start(float Delay)
{
    Stamp = Level.ServerTime + Delay;
    GotoStateSince('Beating', Stamp);
}

simulated event ReplicatedEvent(name VarName) { GotoStateSince('Beating', Stamp); }
simulated event AnimEnd(int Channel) { Ends++; }

simulated state Beating
{
    simulated event Timer() { Rings++; }
    simulated event Tick(float DeltaTime) { Ticks++; }

Begin:
    SetTimer(0.7, true);
Loop:
    Sleep(0.33);
    Beats++;
    Replayed += int(bCatchingUp);
    LastBeat = Level.ServerTime;
    if (Beats <= 8)
        Draws = Draws $ SharedRand(10);
    Goto('Loop');
}

simulated state Spinning
{
Begin:
    Beats = -100;
Spin:
    Sleep(0);
    Beats++;
    Goto('Spin');
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
}
