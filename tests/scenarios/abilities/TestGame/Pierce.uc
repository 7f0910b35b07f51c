class Pierce extends GameplayEffect;

defaultproperties
{
    Execution=class'ArmourRoll'
    Modifiers(0)=(Attribute=Mana,Add=-10)
}
