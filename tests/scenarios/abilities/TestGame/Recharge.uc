class Recharge extends GameplayEffect;

defaultproperties
{
    Duration=-1
    Period=0.5
    Modifiers(0)=(Attribute=Shield,Add=20)
}
