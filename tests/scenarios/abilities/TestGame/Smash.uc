class Smash extends TestAbility;

defaultproperties
{
    RequiredTags(0)="Buff.Rage"
    RequiredTags(1)="Buff.Haste"
}
