// What uscript itself uses of GameInfo, for a game whose Engine lacks some of it.
class GameInfo extends Actor;

var GameReplicationInfo GameReplicationInfo;
var class<GameReplicationInfo> GameReplicationInfoClass;
var int NumPlayers;

event InitGame(string Options, out string Error);
event PostLogin(PlayerController NewPlayer);
event Logout(Actor Exiting);
