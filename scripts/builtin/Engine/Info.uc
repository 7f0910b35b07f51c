// An actor that only holds information: unseen, and not replicated unless it asks to be.
class Info extends Actor
    abstract;

defaultproperties
{
    bHidden=True
    RemoteRole=ROLE_None
    NetUpdateFrequency=10
    bSkipActorPropertyReplication=True
}
