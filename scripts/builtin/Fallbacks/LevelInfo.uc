// What uscript itself uses of LevelInfo, for a game whose Engine lacks some of it.
class LevelInfo extends Actor;

var float TimeSeconds, DefaultGravity, KillZ;
var byte NetMode;
var GameInfo Game;

defaultproperties
{
    DefaultGravity=-950
    KillZ=-10000
}
