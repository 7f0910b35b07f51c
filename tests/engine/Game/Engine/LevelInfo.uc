class LevelInfo extends ZoneInfo;

var Controller ControllerList;
var NavigationPoint NavigationPointList;
var GameInfo Game;
var float TimeSeconds, PauseDelay;
var Actor Pauser, ReplicationViewTarget;
var PlayerController ReplicationViewer;
var PlayerController Confidant;
var int Confided;
var bool bDropDetail;
var int Year, Month, Day, DayOfWeek, Hour, Minute, Second, Millisecond;
var string EngineVersion, MinNetVersion;

replication
{
    reliable if (Role == ROLE_Authority)
        Pauser;
    reliable if (ReplicationViewer == Confidant)
        Confided;
}

defaultproperties
{
    bNoDelete=True
    bAlwaysRelevant=True
    RemoteRole=ROLE_DumbProxy
    MinNetVersion="7"
}
