// Stuns a target within range, with no projectile.
class CastStun extends Spell;

static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    return Target != None && VSize(Target.Location - Source.Location) < 1500
        && Target.ApplyEffectFrom(class'Stunned', Source);
}

defaultproperties
{
    Cost=30
    Montage=Point
}
