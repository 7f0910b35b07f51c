class Bleed extends GameplayEffect;

defaultproperties
{
    Duration=2.0
    Period=1.0
    StackLimit=2
    Modifiers(0)=(Attribute=Health,Add=-5)
}
