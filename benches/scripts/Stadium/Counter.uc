// Changes in every tick, and counts what reaches each client.
class Counter extends Actor;

var int Count, Arrivals;

replication
{
    reliable if (Role == ROLE_Authority) Count;
}

event Tick(float DeltaTime)
{
    Count++;
}

simulated event PostNetReceive()
{
    Arrivals++;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
