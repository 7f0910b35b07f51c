// The one actor that every other knows, as Level.
class LevelInfo extends ZoneInfo;

enum ENetMode { NM_Standalone, NM_DedicatedServer, NM_ListenServer, NM_Client };

var float TimeSeconds;          // since this machine's world started
var() float TimeDilation;       // has no effect
var ENetMode NetMode;
var GameInfo Game;              // None on a client
var GameReplicationInfo GRI;
var Controller ControllerList;  // newest first, through nextController; None on a client
var() float DefaultGravity;

// The controller of whoever sits at this machine; None on a dedicated server.
native simulated function PlayerController GetLocalPlayerController();

defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_DumbProxy
    DefaultGravity=-950
    TimeDilation=1
}
