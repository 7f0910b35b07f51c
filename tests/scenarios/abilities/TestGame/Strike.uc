class Strike extends TestAbility;

static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    return Target != None && Target.ApplyEffectFrom(class'Wound', Source) && Super.Activate(Source, Target);
}
