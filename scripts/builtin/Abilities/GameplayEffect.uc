// A change to an AbilitySystem, at once or for a time. Like an ability, it is only ever a class.
class GameplayEffect extends Object
    abstract;

struct Modifier
{
    var name Attribute;
    var float Add;
    var float Percent;
};

var float Duration;             // seconds; 0 is instant, and below 0 lasts until it is removed
var float Period;               // above 0: changes base values at the end of each whole period
var array<Modifier> Modifiers;
var array<name> GrantedTags;    // the target has these while the effect is active
var array<name> BlockedByTags;  // a target with one of these is immune
var int StackLimit;             // above 0: applying it again adds a stack, and renews the duration
var class<GameplayExecution> Execution;

var Sound Cue;                  // plays once, when the effect is applied
var name CueAnim;               // likewise, on the target's avatar
var Sound PeriodCue;            // plays at the end of each period
var class<GameplayCue> CueClass;    // an actor that each machine keeps while the effect is active

// Further things to do on each application, in the same window: they are predicted with the
// effect, and undone with it. Source may be None.
static function Applied(AbilitySystem Source, AbilitySystem Target);

// Adds what Stacks of this effect do to one attribute to the two sums.
static final function SumModifiers(name Attribute, int Stacks, out float Add, out float Percent)
{
    local int I;

    for (I = 0; I < default.Modifiers.Length; I++)
        if (default.Modifiers[I].Attribute == Attribute)
        {
            Add += default.Modifiers[I].Add * Stacks;
            Percent += default.Modifiers[I].Percent * Stacks;
        }
}

static final function bool Modifies(name Attribute)
{
    local int I;

    for (I = 0; I < default.Modifiers.Length; I++)
        if (default.Modifiers[I].Attribute == Attribute)
            return true;
    return false;
}
