// One player's attributes, abilities and effects.
//
// Nothing here counts down. The replicated arrays hold stamps of the shared clock, and tags,
// cooldowns and present values are worked out from them when asked for. So an effect expires, and
// poison bites, at the same moment on every machine, with no message.
//
// Every change that a client may guess is made in a `predicted` function, which the runtime undoes
// and applies again as needed. The server's array element thus simply replaces the predicted one.
// "Now" is always that of StampNow(): the caller's time in a window, else the shared clock.
class AbilitySystem extends ReplicationInfo;

// The size of each array. Dynamic arrays do not replicate.
const SLOT_COUNT = 32;

// Stored times are rounded, so a deadline counts as met this much early.
const DEADLINE_SLACK = 0.001;
// Up to this uptime in seconds, a float rounds a time by less than that.
const FINE_FLOATS_UNTIL = 4096;

// The furthest that StampNow() lies in the past. The server keeps that much history open, so
// that it can judge a call as of the moment when the player made it.
const HISTORY_SECONDS = 1.0;

struct AttributeValue
{
    var name Attribute;
    var float Base;
    var float AsOf;     // Base includes each period that had ended by then, and no later one
};

struct GivenAbility
{
    var class<GameplayAbility> Ability;
    var float ReadyAt;
};

struct ActiveEffect
{
    var class<GameplayEffect> Effect;
    var AbilitySystem Source;
    var int Key;        // of the window that last applied it
    var float Start;
    var float Duration; // from Start; longer than the class's once a stack has renewed it
    var int Stacks;
};

// The periods of one effect that a base value does not include yet: those after Paid, up to Due.
struct Debt
{
    var int Slot, Paid, Due;
};

// The body that plays montages and cues. If it is None, this actor does.
var Actor Avatar;

var protected AttributeValue Attributes[SLOT_COUNT];
var protected GivenAbility Abilities[SLOT_COUNT];
var protected ActiveEffect Effects[SLOT_COUNT];
// What each AsOf, ReadyAt and Start lacks of the exact time. On a young server these stay 0.
var private float AsOfRests[SLOT_COUNT], ReadyAtRests[SLOT_COUNT], StartRests[SLOT_COUNT];

var private class<GameplayAbility> Performing;  // whose montage was started last, until cancelled
var private name LastMontage;
var private repnotify int Cancellations;

var private int PeriodsExecuted[SLOT_COUNT];         // on the server
var private array<GameplayCue> Cues;            // each machine's own
var private SharedStamp CuesShownAt;

replication
{
    reliable if (Role == ROLE_Authority)
        Avatar, Attributes, Abilities, Effects, Performing, LastMontage, Cancellations,
        AsOfRests, ReadyAtRests, StartRests;
}

// ---- Time. It is worked with as a SharedStamp, and stored as a float of seconds and a rest.

private static final function StoreStamp(SharedStamp Stamp, out float Seconds, out float Rest)
{
    local SharedStamp Zero;

    Seconds = SecondsBetween(Zero, Stamp);
    Rest = 0;
    if (Seconds > FINE_FLOATS_UNTIL)
        Rest = SecondsBetween(StampAfter(Zero, Seconds), Stamp);
}

private static final function SharedStamp LoadStamp(float Seconds, float Rest)
{
    local SharedStamp Zero;

    return StampAfter(StampAfter(Zero, Seconds), Rest);
}

// The time as it will be read back once it has been stored.
private static final function SharedStamp AsStored(SharedStamp Stamp)
{
    local float Seconds, Rest;

    StoreStamp(Stamp, Seconds, Rest);
    return LoadStamp(Seconds, Rest);
}

private simulated function SharedStamp StartOf(int Slot)
{
    return LoadStamp(Effects[Slot].Start, StartRests[Slot]);
}

private simulated function SharedStamp SettledAt(int Index)
{
    return LoadStamp(Attributes[Index].AsOf, AsOfRests[Index]);
}

// ---- Attributes.

// On the server.
function SetBaseAttribute(name Attribute, float Value)
{
    local int Index;

    Index = ClaimAttribute(Attribute);
    if (Index < 0)
        return;
    Settle(Index, StampNow());
    Attributes[Index].Base = ClampBase(Attribute, Value);
}

// The value without the timed and infinite effects that are active.
simulated function float GetBaseAttribute(name Attribute)
{
    local int Index;

    Index = FindAttribute(Attribute);
    if (Index < 0)
        return 0;
    return BaseAfter(Index, FindDebts(Index, AsStored(StampNow())));
}

simulated function float GetAttribute(name Attribute)
{
    local float Add, Percent;
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (IsActive(I) && !IsPeriodic(I))
            Effects[I].Effect.static.SumModifiers(Attribute, Effects[I].Stacks, Add, Percent);
    return Modified(GetBaseAttribute(Attribute), Add, Percent);
}

// Override this to keep a base value within limits. It must depend on its arguments and on
// constants alone, as each machine calls it for past periods whenever it likes.
simulated function float ClampBase(name Attribute, float Value)
{
    return Value;
}

static final function float Modified(float Value, float Add, float Percent)
{
    return (Value + Add) * (100 + Percent) / 100;
}

private simulated function int FindAttribute(name Attribute)
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Attributes[I].Attribute == Attribute)
            return I;
    return -1;
}

// Finds it, or gives it a free slot.
private simulated function int ClaimAttribute(name Attribute)
{
    local int Index;

    Index = FindAttribute(Attribute);
    if (Index >= 0)
        return Index;
    Index = FindAttribute('');
    if (Index >= 0)
        Attributes[Index].Attribute = Attribute;
    else
        Warn("No room for the attribute" @ Attribute $ ": the limit is" @ SLOT_COUNT);
    return Index;
}

// ---- Periods. Each reading adds them to a base value, which stores them only when it must.

private simulated function int PeriodsEndedBy(int Slot, SharedStamp Time)
{
    local float Elapsed;

    Elapsed = FMax(0, SecondsBetween(StartOf(Slot), Time));
    if (Effects[Slot].Duration > 0)
        Elapsed = FMin(Elapsed, Effects[Slot].Duration);
    return (Elapsed + DEADLINE_SLACK) / Effects[Slot].Effect.default.Period;
}

private simulated function array<Debt> FindDebts(int Index, SharedStamp Time)
{
    local array<Debt> Debts;
    local Debt Owed;

    for (Owed.Slot = 0; Owed.Slot < SLOT_COUNT; Owed.Slot++)
        if (IsPeriodic(Owed.Slot) && Effects[Owed.Slot].Effect.static.Modifies(Attributes[Index].Attribute))
        {
            Owed.Paid = PeriodsEndedBy(Owed.Slot, SettledAt(Index));
            Owed.Due = PeriodsEndedBy(Owed.Slot, Time);
            if (Owed.Paid < Owed.Due)
                Debts[Debts.Length] = Owed;
        }
    return Debts;
}

// Pays the oldest period first, because Percent and ClampBase make the order matter.
private simulated function float BaseAfter(int Index, array<Debt> Debts)
{
    local float Base;
    local int I, Oldest, Slot;

    Base = Attributes[Index].Base;
    while (Debts.Length > 0)
    {
        Oldest = 0;
        for (I = 1; I < Debts.Length; I++)
            if (SecondsBetween(NextPeriodEnd(Debts[I]), NextPeriodEnd(Debts[Oldest])) > 0)
                Oldest = I;
        Slot = Debts[Oldest].Slot;
        Base = ChangedBase(Attributes[Index].Attribute, Base, Effects[Slot].Effect, Effects[Slot].Stacks);
        if (++Debts[Oldest].Paid == Debts[Oldest].Due)
            Debts.Remove(Oldest, 1);
    }
    return Base;
}

private simulated function SharedStamp NextPeriodEnd(Debt Owed)
{
    return AsStored(StampAfter(StartOf(Owed.Slot), (Owed.Paid + 1) * Effects[Owed.Slot].Effect.default.Period));
}

private simulated function float ChangedBase(name Attribute, float Base, class<GameplayEffect> Effect, int Stacks)
{
    local float Add, Percent;

    Effect.static.SumModifiers(Attribute, Stacks, Add, Percent);
    return ClampBase(Attribute, Modified(Base, Add, Percent));
}

// Stores the periods that have ended by Time. Base and AsOf travel together, so no client
// counts a period twice, whichever packets it misses.
private simulated function Settle(int Index, SharedStamp Time)
{
    local array<Debt> Debts;

    Debts = FindDebts(Index, AsStored(Time));
    if (Debts.Length == 0)
        return;
    Attributes[Index].Base = BaseAfter(Index, Debts);
    StoreStamp(Time, Attributes[Index].AsOf, AsOfRests[Index]);
}

// Settles each attribute that a periodic effect changes.
private simulated function SettleEffect(int Slot, SharedStamp Time)
{
    local int I;

    if (IsPeriodic(Slot))
        for (I = 0; I < SLOT_COUNT && Attributes[I].Attribute != ''; I++)
            if (Effects[Slot].Effect.static.Modifies(Attributes[I].Attribute))
                Settle(I, Time);
}

// ---- Tags.

simulated function bool HasTag(name Wanted)
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (IsActive(I) && Grants(Effects[I].Effect, Wanted))
            return true;
    return false;
}

// How many of these it has.
simulated function int CountTags(array<name> Wanted)
{
    local int I, Count;

    for (I = 0; I < Wanted.Length; I++)
        if (HasTag(Wanted[I]))
            Count++;
    return Count;
}

// 'State.Stunned' matches 'State', but not 'Stat' or 'State.Stunned.Badly'.
static final function bool TagMatches(name Held, name Wanted)
{
    return Held == Wanted || Left(Held, Len(Wanted) + 1) ~= (Wanted $ ".");
}

static final function bool Grants(class<GameplayEffect> Effect, name Wanted)
{
    local int I;

    for (I = 0; I < Effect.default.GrantedTags.Length; I++)
        if (TagMatches(Effect.default.GrantedTags[I], Wanted))
            return true;
    return false;
}

// ---- Effects.
//
// A client can call any public predicted function of an actor that it owns, with any arguments.
// So the work is done by private ones, which on a client run only inside an open window.

simulated function bool ApplyEffect(class<GameplayEffect> Effect)
{
    return ApplyInWindow(Effect, None);
}

// The same, and tells the effect and its execution who caused it.
simulated function bool ApplyEffectFrom(class<GameplayEffect> Effect, AbilitySystem Source)
{
    return ApplyInWindow(Effect, Source);
}

// Ends each active effect of that class or a subclass. False if there was none.
simulated function bool RemoveEffect(class<GameplayEffect> Effect)
{
    return RemoveInWindow(Effect, '');
}

// Ends each active effect that grants the tag. False if there was none.
simulated function bool RemoveEffectsWithTag(name Wanted)
{
    return RemoveInWindow(None, Wanted);
}

// Over all active effects of that class.
simulated function int GetStacks(class<GameplayEffect> Effect)
{
    local int I, Stacks;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Effects[I].Effect == Effect && IsActive(I))
            Stacks += Effects[I].Stacks;
    return Stacks;
}

// A copy of one active effect of that class. Its Effect is None if there is none.
simulated function ActiveEffect GetActiveEffect(class<GameplayEffect> Effect)
{
    local ActiveEffect Found;
    local int Slot;

    Slot = FindEffect(Effect);
    if (Slot >= 0)
        Found = Effects[Slot];
    return Found;
}

private predicted function bool ApplyInWindow(class<GameplayEffect> Effect, AbilitySystem Source)
{
    local int I, Stacks;

    if (Effect == None || CountTags(Effect.default.BlockedByTags) > 0)
        return false;
    for (I = 0; I < Effect.default.Modifiers.Length; I++)
        if (ClaimAttribute(Effect.default.Modifiers[I].Attribute) < 0)
            return false;

    Stacks = 1;
    if (Effect.default.Duration == 0)
        ChangeBases(Effect);
    else
        Stacks = AddActiveEffect(Effect, Source);
    if (Stacks == 0)
        return false;

    // A periodic effect's execution runs from Tick instead.
    if (Level.NetMode != NM_Client && Effect.default.Execution != None
        && (Effect.default.Duration == 0 || Effect.default.Period <= 0)
        && !Effect.default.Execution.static.Execute(Source, Self, Stacks))
        return false;

    // Played in a window, these reach each machine once.
    GetAvatar().PlaySound(Effect.default.Cue);
    if (Effect.default.CueAnim != '')
        GetAvatar().PlayAnim(Effect.default.CueAnim,,, 1);
    Effect.static.Applied(Source, Self);
    return true;
}

private simulated function ChangeBases(class<GameplayEffect> Effect)
{
    local int I;

    for (I = 0; I < SLOT_COUNT && Attributes[I].Attribute != ''; I++)
        if (Effect.static.Modifies(Attributes[I].Attribute))
        {
            Settle(I, StampNow());
            Attributes[I].Base = ChangedBase(Attributes[I].Attribute, Attributes[I].Base, Effect, 1);
        }
}

// Returns the stacks that it now has, or 0 if there is no room.
private simulated function int AddActiveEffect(class<GameplayEffect> Effect, AbilitySystem Source)
{
    local int Slot;

    Slot = FindEffect(Effect);
    if (Slot >= 0 && Effect.default.StackLimit > 0)
        AddStack(Slot);
    else
        Slot = StartEffect(Effect);
    if (Slot < 0)
        return 0;
    Effects[Slot].Source = Source;
    Effects[Slot].Key = PredictionKey();
    return Effects[Slot].Stacks;
}

// Start stays as it is, so that periods keep their rhythm.
private simulated function AddStack(int Slot)
{
    local class<GameplayEffect> Effect;

    Effect = Effects[Slot].Effect;
    SettleEffect(Slot, StampNow());
    Effects[Slot].Stacks = Min(Effects[Slot].Stacks + 1, Effect.default.StackLimit);
    if (Effect.default.Duration > 0)
        Effects[Slot].Duration =
            FMax(Effects[Slot].Duration, SecondsSince(StartOf(Slot)) + Effect.default.Duration);
}

private simulated function int StartEffect(class<GameplayEffect> Effect)
{
    local int Slot, I, Missed;

    Slot = ClaimEffectSlot();
    if (Slot < 0)
    {
        Warn("No room for the effect" @ Effect.Name $ ": the limit is" @ SLOT_COUNT);
        return -1;
    }
    Effects[Slot].Effect = Effect;
    StoreStamp(StampNow(), Effects[Slot].Start, StartRests[Slot]);
    Effects[Slot].Duration = Effect.default.Duration;
    Effects[Slot].Stacks = 1;
    PeriodsExecuted[Slot] = 0;

    // The server starts a client's effect in the past, and may have settled a base beyond that.
    if (IsPeriodic(Slot))
        for (I = 0; I < SLOT_COUNT && Attributes[I].Attribute != ''; I++)
            if (Effect.static.Modifies(Attributes[I].Attribute))
                for (Missed = PeriodsEndedBy(Slot, SettledAt(I)); Missed > 0; Missed--)
                    Attributes[I].Base = ChangedBase(Attributes[I].Attribute, Attributes[I].Base, Effect, 1);
    return Slot;
}

// An empty slot, or failing that one whose effect has expired.
private simulated function int ClaimEffectSlot()
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Effects[I].Effect == None)
            return I;
    for (I = 0; I < SLOT_COUNT; I++)
        if (!IsActive(I))
        {
            EndEffect(I, StampNow());
            return I;
        }
    return -1;
}

private predicted function bool RemoveInWindow(class<GameplayEffect> Effect, name Granted)
{
    local bool bFound;
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (IsActive(I) && (ClassIsChildOf(Effects[I].Effect, Effect) || Grants(Effects[I].Effect, Granted)))
        {
            EndEffect(I, StampNow());
            bFound = true;
        }
    return bFound;
}

// Periods after Time never happen, so a cure counts from when the player pressed the key.
private simulated function EndEffect(int Slot, SharedStamp Time)
{
    local ActiveEffect Nothing;

    SettleEffect(Slot, Time);
    Effects[Slot] = Nothing;
}

private simulated function int FindEffect(class<GameplayEffect> Effect)
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Effects[I].Effect == Effect && IsActive(I))
            return I;
    return -1;
}

// Start is not tested: a stun that the server knows of stops even a call with an earlier stamp.
private simulated function bool IsActive(int Slot)
{
    return Effects[Slot].Effect != None && !HasExpiredBy(Slot, StampNow());
}

private simulated function bool HasExpiredBy(int Slot, SharedStamp Time)
{
    return Effects[Slot].Duration > 0
        && SecondsBetween(StartOf(Slot), Time) + DEADLINE_SLACK >= Effects[Slot].Duration;
}

private simulated function bool IsPeriodic(int Slot)
{
    return Effects[Slot].Effect != None && Effects[Slot].Effect.default.Period > 0;
}

// ---- Abilities.

// On the server. Giving one again changes nothing.
function GiveAbility(class<GameplayAbility> Ability)
{
    local int Index;

    if (FindAbility(Ability) >= 0)
        return;
    Index = FindAbility(None);
    if (Index >= 0)
        Abilities[Index].Ability = Ability;
    else
        Warn("No room for the ability" @ Ability $ ": the limit is" @ SLOT_COUNT);
}

// On the server.
function TakeAbility(class<GameplayAbility> Ability)
{
    local GivenAbility Nothing;

    if (HasAbility(Ability))
        Abilities[FindAbility(Ability)] = Nothing;
}

simulated function bool HasAbility(class<GameplayAbility> Ability)
{
    return Ability != None && FindAbility(Ability) >= 0;
}

// The seconds of cooldown that are left.
simulated function float GetCooldown(class<GameplayAbility> Ability)
{
    local int Index;

    if (!HasAbility(Ability))
        return 0;
    Index = FindAbility(Ability);
    return FMax(0, SecondsBetween(AsStored(StampNow()), LoadStamp(Abilities[Index].ReadyAt, ReadyAtRests[Index])));
}

simulated function bool CanActivateAbility(class<GameplayAbility> Ability)
{
    return HasAbility(Ability)
        && GetCooldown(Ability) <= DEADLINE_SLACK
        && (Ability.default.Cost <= 0 || GetAttribute(Ability.default.CostAttribute) >= Ability.default.Cost)
        && CountTags(Ability.default.RequiredTags) == Ability.default.RequiredTags.Length
        && CountTags(Ability.default.BlockedByTags) == 0;
}

predicted function bool TryActivateAbility(class<GameplayAbility> Ability, optional AbilitySystem Target)
{
    return Ability != None && Ability.default.TriggerTag == '' && RunAbility(Ability, Target);
}

private predicted function bool RunAbility(class<GameplayAbility> Ability, AbilitySystem Target)
{
    local int Index;

    if (!CanActivateAbility(Ability) || !PayCost(Ability.default.CostAttribute, Ability.default.Cost))
        return false;
    if (Ability.default.Cooldown > 0)
    {
        // What is left of the last cooldown is added, so that DEADLINE_SLACK does not add up.
        Index = FindAbility(Ability);
        StoreStamp(StampAfter(StampNow(), GetCooldown(Ability) + Ability.default.Cooldown),
            Abilities[Index].ReadyAt, ReadyAtRests[Index]);
    }
    if (Ability.default.Montage != '')
    {
        Performing = Ability;
        LastMontage = Ability.default.Montage;
        GetAvatar().PlayAnim(LastMontage);
    }
    return Ability.static.Activate(Self, Target);
}

private simulated function bool PayCost(name Attribute, float Cost)
{
    local int Index;

    if (Cost == 0)
        return true;
    Index = ClaimAttribute(Attribute);
    if (Index < 0)
        return false;
    Settle(Index, StampNow());
    Attributes[Index].Base = ClampBase(Attribute, Attributes[Index].Base - Cost);
    return true;
}

private simulated function int FindAbility(class<GameplayAbility> Ability)
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Abilities[I].Ability == Ability)
            return I;
    return -1;
}

// ---- Events.

// Activates each given ability whose TriggerTag the event matches, and says whether any ran.
// On the server or in a window, so a client cannot make an event up.
simulated function bool SendEvent(name EventTag, optional AbilitySystem Target)
{
    local class<GameplayAbility> Ability;
    local bool bRan;
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
    {
        Ability = Abilities[I].Ability;
        if (Ability != None && Ability.default.TriggerTag != '' && TagMatches(EventTag, Ability.default.TriggerTag)
            && RunAbility(Ability, Target))
            bRan = true;
    }
    return bRan;
}

// Lets the map's own triggers send an event: the one that this actor's Tag names.
simulated event Trigger(Actor Other, Pawn EventInstigator)
{
    SendEvent(Tag, AbilitySystem(Other));
}

// ---- Montages.

simulated function Actor GetAvatar()
{
    if (Avatar != None)
        return Avatar;
    return Self;
}

// The ability whose montage is playing on this machine, or None.
simulated function class<GameplayAbility> GetActiveAbility()
{
    if (IsMontagePlaying())
        return Performing;
    return None;
}

// Stops that ability's montage, or any ability's. The cost and the cooldown stand.
predicted function bool CancelAbility(optional class<GameplayAbility> Ability)
{
    local class<GameplayAbility> Active;

    Active = GetActiveAbility();
    if (Active == None || (Ability != None && Ability != Active) || !Active.static.Cancel(Self))
        return false;
    Performing = None;
    Cancellations++;
    GetAvatar().StopAnimating();
    return true;
}

// Starting an animation in a window reaches other machines, but stopping one does not.
simulated event ReplicatedEvent(name VarName)
{
    if (VarName == 'Cancellations' && Performing == None && IsMontagePlaying())
        GetAvatar().StopAnimating();
}

private simulated function bool IsMontagePlaying()
{
    local name Sequence;
    local float Frame, Rate;

    GetAvatar().GetAnimParams(0, Sequence, Frame, Rate);
    return GetAvatar().IsAnimating() && Sequence == LastMontage;
}

// ---- What follows from time passing. A subclass that overrides Tick must call this one.

simulated event Tick(float DeltaTime)
{
    local int I;

    for (I = 0; I < SLOT_COUNT; I++)
        if (Effects[I].Effect != None)
        {
            ShowCues(I);
            RunPeriodicExecution(I);
            CloseHistory(I, StampAfter(StampNow(), -HISTORY_SECONDS));
        }
    for (I = Cues.Length - 1; I >= 0; I--)
        if (Cues[I] == None || FindEffect(Cues[I].Effect) < 0)
            DropCue(I);
    CuesShownAt = StampNow();
}

// Not simulated, so a client skips it.
private function RunPeriodicExecution(int Slot)
{
    while (IsPeriodic(Slot) && Effects[Slot].Effect.default.Execution != None
        && PeriodsExecuted[Slot] < PeriodsEndedBy(Slot, StampNow()))
    {
        PeriodsExecuted[Slot]++;
        if (!Effects[Slot].Effect.default.Execution.static.Execute(Effects[Slot].Source, Self, Effects[Slot].Stacks))
            EndEffect(Slot, StampNow());
    }
}

// No call can be stamped before Time any more. Storing what is that old keeps readings cheap.
private function CloseHistory(int Slot, SharedStamp Time)
{
    if (HasExpiredBy(Slot, Time))
        EndEffect(Slot, Time);
    else
        SettleEffect(Slot, Time);
}

// Cue actors go by the effect's class, so one lives on when the server's effect replaces a guess.
private simulated function ShowCues(int Slot)
{
    local class<GameplayEffect> Effect;
    local GameplayCue Shown;
    local int I;

    Effect = Effects[Slot].Effect;
    for (I = 0; I < Cues.Length; I++)
        if (Cues[I] != None && Cues[I].Effect == Effect)
            Shown = Cues[I];
    if (Shown == None && Effect.default.CueClass != None && IsActive(Slot))
    {
        Shown = Spawn(Effect.default.CueClass, Self,, GetAvatar().Location);
        if (Shown != None)
        {
            Cues[Cues.Length] = Shown;
            Shown.Effect = Effect;
            Shown.EffectStart = StartOf(Slot);
            Shown.Started(Effects[Slot].Start);
        }
    }
    if (IsPeriodic(Slot) && PeriodsEndedBy(Slot, StampNow()) > PeriodsEndedBy(Slot, CuesShownAt))
    {
        GetAvatar().PlaySound(Effect.default.PeriodCue);
        if (Shown != None)
            Shown.Pulsed();
    }
}

private simulated function DropCue(int Index)
{
    if (Cues[Index] != None)
        Cues[Index].Destroy();
    Cues.Remove(Index, 1);
}

// A late joiner must not play the periods that it missed.
simulated event PostBeginPlay()
{
    CuesShownAt = StampNow();
}

simulated event Destroyed()
{
    while (Cues.Length > 0)
        DropCue(0);
}

defaultproperties
{
    NetUpdateFrequency=100
    bSkipActorPropertyReplication=False
}
