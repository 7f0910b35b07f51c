class Rage extends GameplayEffect;

defaultproperties
{
    Duration=-1
    Modifiers(0)=(Attribute=Speed,Add=80,Percent=25)
    GrantedTags(0)="Buff.Rage"
}
