class FatalFaultsAbandonCalls extends Actor;

var int Kept;

singular function Guarded(out int N, bool bHolds)
{
    N = 1;
    assert(bHolds);
}

auto state Working
{
Begin:
    SetTimer(1, false);
    Guarded(Kept, false);  // expect warn: Assertion failed
    Log("never");
}

function Timer()
{
    Log(Kept);                   // expect: 0
    Guarded(Kept, true);
    Log(Kept @ GetStateName());  // expect: 1 Working
}
