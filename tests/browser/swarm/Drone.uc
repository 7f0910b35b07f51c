// Makes a steady stream of most kinds of event.
class Drone extends Actor;

var int Laps;

replication
{
    reliable if (Role == ROLE_Authority)
        Laps;
}

auto simulated state Circling
{
Begin:
    PlayAnim('Circle');
    Sleep(0.8 + FRand() * 0.1);
    GotoState('Diving');
}

simulated state Diving
{
Begin:
    PlayAnim('Dive');
    PlaySound(Sound'Whine');
    if (Role == ROLE_Authority)
        Log("lap" @ ++Laps);
    Sleep(0.4);
    GotoState('Circling');
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
