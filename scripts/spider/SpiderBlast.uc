class SpiderBlast extends DamageType
    abstract;

defaultproperties
{
    DeathString="%o was too close to a giant spider."
}
