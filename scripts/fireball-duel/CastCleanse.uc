// Ends whatever ails the caster. With nothing to cure it fails, and so costs nothing.
class CastCleanse extends Spell;

static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    return Source.RemoveEffectsWithTag('Debuff');
}

defaultproperties
{
    Cost=10
    Montage=Wave
}
