class Wound extends GameplayEffect;

defaultproperties
{
    Modifiers(0)=(Attribute=Health,Add=-30)
}
