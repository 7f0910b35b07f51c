class LevelInfo extends ZoneInfo;

var Controller ControllerList;
var NavigationPoint NavigationPointList;
var GameInfo Game;
var float TimeSeconds;

defaultproperties
{
    bNoDelete=True
}
