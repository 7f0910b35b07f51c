class Acid extends GameplayEffect;

defaultproperties
{
    Duration=3.0
    Period=1.0
    Execution=class'ArmourRoll'
    GrantedTags(0)="Debuff.Acid"
}
