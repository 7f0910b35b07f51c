class Bolt extends TestAbility;

defaultproperties
{
    CostAttribute=Mana
    Cost=40
    BlockedByTags(0)=State
}
