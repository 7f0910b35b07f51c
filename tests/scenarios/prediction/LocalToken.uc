// Does not replicate.
class LocalToken extends Token;

defaultproperties
{
    RemoteRole=ROLE_None
}
