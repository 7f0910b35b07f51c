// Deals 40 less the armour, and refuses if that is nothing.
class ArmourRoll extends GameplayExecution;

static function bool Execute(AbilitySystem Source, AbilitySystem Target, int Stacks)
{
    local float Damage;

    TestSystem(Target).Executions++;
    Damage = 40 - TestSystem(Target).Armour;
    if (Damage <= 0)
        return false;
    Target.SetBaseAttribute('Health', Target.GetBaseAttribute('Health') - Damage);
    return true;
}
