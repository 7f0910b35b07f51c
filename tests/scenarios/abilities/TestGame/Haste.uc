class Haste extends GameplayEffect;

defaultproperties
{
    Duration=2.0
    Modifiers(0)=(Attribute=Speed,Add=20,Percent=50)
    GrantedTags(0)="Buff.Haste"
}
