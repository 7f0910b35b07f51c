class Channel extends TestAbility;

defaultproperties
{
    CostAttribute=Mana
    Cost=10
    Montage=Chant
}
