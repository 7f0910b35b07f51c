// Changes once in Period ticks, and counts what reaches each client.
class Counter extends Actor;

var int Period, Ticks, Count, Arrivals;

replication
{
    reliable if (Role == ROLE_Authority) Count;
}

event Tick(float DeltaTime)
{
    if (++Ticks % Period == 0)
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
