class Decay extends GameplayEffect;

defaultproperties
{
    Duration=2.0
    Period=1.0
    Modifiers(0)=(Attribute=Health,Percent=-50)
}
