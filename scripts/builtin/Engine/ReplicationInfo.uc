// Information that every client gets.
class ReplicationInfo extends Info
    abstract;

defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}
