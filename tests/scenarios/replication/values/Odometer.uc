// Changes in every tick.
class Odometer extends Actor;

var int Count;

replication
{
    reliable if (Role == ROLE_Authority) Count;
}

function Tick(float DeltaTime)
{
    Count++;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
    bHidden=True
}
