// Counts what time does to it.
class Watch extends Actor;

var int Ticks, Timers, Wakes;

simulated event PostBeginPlay() { SetTimer(0.5, true); }
simulated event Tick(float DeltaTime) { Ticks++; }
simulated event Timer() { Timers++; }

auto simulated state Counting
{
Begin:
    Sleep(0.5);
    Wakes++;
    Goto('Begin');
}

defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}
