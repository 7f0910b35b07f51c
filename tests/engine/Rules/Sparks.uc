class Sparks extends Actor;

defaultproperties
{
    bHighDetail=True
}
