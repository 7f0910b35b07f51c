// What uscript itself uses of PlayerReplicationInfo, for a game whose Engine lacks some of it.
class PlayerReplicationInfo extends Actor;

var string PlayerName;
var int PlayerID;
