class Dash extends TestAbility;

defaultproperties
{
    Cooldown=2.0
}
