class Fog extends Actor;

defaultproperties
{
    bNotOnDedServer=True
    RemoteRole=ROLE_None
}
