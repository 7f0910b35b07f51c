// The giant spider of ../spider, driven by a timestamp instead of a toggle.
//
// The server still sends one thing, but it says when the execution began. A far client skips
// what it lost to latency, a late joiner catches up, and all explode together.
class TimestampSpider extends GiantSpider;

var repnotify SharedStamp TriggeredAt;

var string FidgetsSoFar;  // for the scenario to compare between machines

replication
{
    reliable if (Role == ROLE_Authority)
        TriggeredAt;
}

simulated event ReplicatedEvent(name VarName)
{
    if (VarName == 'TriggeredAt')
        GotoStateAt('Rising', TriggeredAt);
}

auto simulated state Lurking
{
    function Trigger(Actor Other, Pawn EventInstigator)
    {
        local Jail Cell;

        Cell = FindJail();
        if (Cell == None || Cell.GetInmates().Length == 0)
            return;
        TriggeredAt = StampNow();
        NetUpdateTime = Level.TimeSeconds - 1;
        GotoStateAt('Rising', TriggeredAt);
    }
}

// Rising is inherited as it is: Sleep, PlayAnim and the timer catch up by themselves.

simulated state CountingDown
{
Begin:
    SecondsLeft = FuseSeconds;
    SetTimer(1.0, true);
    while (true)
    {
        Fidget();
        FinishAnim();
    }
}

// SharedRand draws the same numbers on every machine that was given the same stamp.
simulated function Fidget()
{
    local name Sequence;

    Sequence = Fidgets[SharedRand(Fidgets.Length)];
    FidgetsSoFar = FidgetsSoFar @ Sequence;
    PlayAnim(Sequence);
}

// Someone who joins after it is all over replays this too, and must not set off the event.
simulated function Explode()
{
    if (bCatchingUp && Role < ROLE_Authority)
    {
        SetTimer(0, false);
        StopAnimating();
        GotoState('Lurking');
    }
    else
        Super.Explode();
}
