// The base class of all spells.
class Spell extends GameplayAbility;

defaultproperties
{
    CostAttribute=Mana
    Cooldown=1.0
    BlockedByTags(0)="State.Stunned"
}
