class Statue extends Actor;

defaultproperties
{
    bAlwaysRelevant=True
}
