// Replicated, and never changes.
class Prop extends Actor;

var int Count;

replication
{
    reliable if (Role == ROLE_Authority) Count;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bHidden=False
}
