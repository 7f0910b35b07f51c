// The rules of the game. It is Level.Game, and exists only on the server.
// To use its hooks, name a subclass as the scenario's `game`, or place one.
class GameInfo extends Info;

var GameReplicationInfo GameReplicationInfo;
var class<GameReplicationInfo> GameReplicationInfoClass;
var int NumPlayers;

// Before any placed actor's PreBeginPlay.
event InitGame(string Options, out string Error);

// A player has joined, and has its pawn if it gets one.
event PostLogin(PlayerController NewPlayer);

// A player is leaving, and still has its pawn.
function Logout(Controller Exiting);

function Killed(Controller Killer, Controller Killed, Pawn KilledPawn, class<DamageType> DamageType);

defaultproperties
{
    GameReplicationInfoClass=class'GameReplicationInfo'
}
