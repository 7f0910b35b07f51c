// What every client may know of one player.
class PlayerReplicationInfo extends ReplicationInfo;

var string PlayerName;
var int PlayerID;
var float Score, Deaths;

replication
{
    reliable if (Role == ROLE_Authority)
        PlayerName, PlayerID, Score, Deaths;
}

simulated event PostNetBeginPlay()
{
    if (Level.GRI != None)
        Level.GRI.AddPRI(Self);
}

simulated event Destroyed()
{
    if (Level.GRI != None)
        Level.GRI.RemovePRI(Self);
}

defaultproperties
{
    NetUpdateFrequency=1
}
