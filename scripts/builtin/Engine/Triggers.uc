// Something unseen that reacts to being touched, on the server.
class Triggers extends Actor
    abstract;

defaultproperties
{
    bHidden=True
    RemoteRole=ROLE_None
    bCollideActors=True
    CollisionRadius=40
    CollisionHeight=40
}
