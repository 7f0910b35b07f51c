class Riposte extends TestAbility;

defaultproperties
{
    TriggerTag="Event.Hit"
    CostAttribute=Mana
    Cost=5
}
