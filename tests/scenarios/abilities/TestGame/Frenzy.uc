class Frenzy extends GameplayEffect;

defaultproperties
{
    Duration=2.0
    StackLimit=2
    Modifiers(0)=(Attribute=Speed,Percent=10)
}
