// A calculation that only the server runs: one that needs secrets, or dice that a client must not
// see. Nothing of it is predicted, and its results reach clients as replicated values.
class GameplayExecution extends Object
    abstract;

// Runs when its effect is applied, and false then refuses the effect. For a periodic effect it
// runs at the end of each period instead, and false ends the effect. Source may be None.
static function bool Execute(AbilitySystem Source, AbilitySystem Target, int Stacks)
{
    return true;
}
