class Poison extends GameplayEffect;

defaultproperties
{
    Duration=3.5
    Period=1.0
    Modifiers(0)=(Attribute=Health,Add=-5)
    GrantedTags(0)="Debuff.Poison"
    BlockedByTags(0)="Buff.Rage"
}
