// Fails at the last moment where the system has a veto.
class TestAbility extends GameplayAbility;

static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    return !TestSystem(Source).bVeto;
}

static function bool Cancel(AbilitySystem Source)
{
    return !TestSystem(Source).bVeto;
}
