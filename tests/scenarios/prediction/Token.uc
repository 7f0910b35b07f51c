// Something to spawn and destroy.
class Token extends Actor;

var int Ticks;

simulated event Tick(float DeltaTime)
{
    Ticks++;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
