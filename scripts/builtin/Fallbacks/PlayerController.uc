// What uscript itself uses of PlayerController, for a game whose Engine lacks some of it.
class PlayerController extends Actor;

var Pawn Pawn;
var PlayerReplicationInfo PlayerReplicationInfo;
var class<PlayerReplicationInfo> PlayerReplicationInfoClass;
var GameReplicationInfo GameReplicationInfo;
var const Actor ViewTarget;

function Possess(Pawn aPawn);
