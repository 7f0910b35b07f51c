// Counts answers, and lets a scenario open a window around one effect, and have it rejected.
class TestSystem extends AbilitySystem;

var bool bVeto;     // set on the server only: each call then does all its work, and returns false
var int Accepted, Rejected;
var int Applications, Executions, CuesStarted, Pulses;
var float Armour;   // a secret of the server

predicted function bool Use(class<GameplayEffect> Effect)
{
    return ApplyEffect(Effect) && !bVeto;
}

predicted function bool Lose(class<GameplayEffect> Effect)
{
    return RemoveEffect(Effect) && !bVeto;
}

predicted function bool LoseTag(name Wanted)
{
    return RemoveEffectsWithTag(Wanted) && !bVeto;
}

predicted function bool Announce(name EventTag)
{
    return SendEvent(EventTag) && !bVeto;
}

simulated event PredictionAccepted(name Call, int Key)
{
    Accepted++;
}

simulated event PredictionRejected(name Call, int Key)
{
    Rejected++;
}

simulated function float ClampBase(name Attribute, float Value)
{
    if (Attribute == 'Shield')
        return FClamp(Value, 0, 50);
    return Value;
}

simulated function int CountCues()
{
    local GameplayCue Cue;
    local int Count;

    foreach ChildActors(class'GameplayCue', Cue)
        Count++;
    return Count;
}
