class Halve extends GameplayEffect;

defaultproperties
{
    Modifiers(0)=(Attribute=Health,Add=20,Percent=-50)
}
