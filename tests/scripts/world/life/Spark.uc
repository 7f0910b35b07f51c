class Spark extends Actor;

var string Label;
var array<int> Trail;

defaultproperties
{
    Label="new"
    Trail=(1)
}
