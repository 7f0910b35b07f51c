class Shot extends GameplayAbility;

defaultproperties
{
    CostAttribute=Ammo
    Cost=1
    Cooldown=0.25
}
