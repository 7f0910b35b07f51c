// Throws a fireball. The caster sees it leave at once, and that same actor becomes the copy of the
// server's.
class CastFireball extends Spell;

static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    local Vector Aim;

    if (Target == None || Target == Source)
        return false;
    Aim = Normal(Target.Location - Source.Location);
    return Source.Spawn(class'Fireball', Source,, Source.Location + Aim * 60, Rotator(Aim)) != None;
}

defaultproperties
{
    Cost=20
    Montage=Throw
}
