// A kind of damage. It is never spawned: scripts pass the class and read its defaults.
class DamageType extends Actor
    abstract;

var() string DeathString;
var() bool bBulletHit;
var() bool bArmorStops;

defaultproperties
{
    bArmorStops=True
}
