// Triggers its Event when a fitting actor enters it, and untriggers it when one leaves.
class Trigger extends Triggers;

var() enum ETriggerType
{
    TT_PlayerProximity,     // a pawn whose controller is bIsPlayer
    TT_PawnProximity,
    TT_ClassProximity,      // a ClassProximityType
    TT_AnyProximity
} TriggerType;

var() class<Actor> ClassProximityType;
var() bool bInitiallyActive;
var() bool bTriggerOnceOnly;
var() float ReTriggerDelay;     // seconds for which it ignores touches after firing

var private float ReadyTime;

function bool IsRelevant(Actor Other)
{
    if (!bInitiallyActive)
        return false;
    switch (TriggerType)
    {
        case TT_PlayerProximity:
            return Pawn(Other) != None && Pawn(Other).IsPlayerPawn();
        case TT_PawnProximity:
            return Pawn(Other) != None;
        case TT_ClassProximity:
            return ClassIsChildOf(Other.Class, ClassProximityType);
    }
    return true;
}

function Touch(Actor Other)
{
    // The margin is the one that every deadline has, for the rounding of floats.
    if (Level.TimeSeconds + 0.0001 < ReadyTime || !IsRelevant(Other))
        return;
    ReadyTime = Level.TimeSeconds + ReTriggerDelay;
    TriggerEvent(Event, Self, Other.Instigator);
    if (bTriggerOnceOnly)
        SetCollision(false);
}

function UnTouch(Actor Other)
{
    if (IsRelevant(Other))
        UntriggerEvent(Event, Self, Other.Instigator);
}

defaultproperties
{
    bInitiallyActive=True
}
