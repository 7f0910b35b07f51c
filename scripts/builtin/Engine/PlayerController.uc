// A player. Its client owns it, and with it every actor whose Owner chain reaches it.
class PlayerController extends Controller;

var GameReplicationInfo GameReplicationInfo;

// Where the player sees and hears from, if not from its pawn.
var const Actor ViewTarget;

replication
{
    reliable if (Role == ROLE_Authority)
        GameReplicationInfo;
}

native final function SetViewTarget(Actor NewViewTarget);

defaultproperties
{
    bIsPlayer=True
    NetPriority=3
}
