// Damage over time. Each machine works the ticks out from the start time.
class Burning extends GameplayEffect;

defaultproperties
{
    Duration=6.0
    Period=1.0
    Modifiers(0)=(Attribute=Health,Add=-5)
    GrantedTags(0)="Debuff.Burning"
    PeriodCue=Sound'Duel.Crackle'
    CueClass=class'Flames'
}
