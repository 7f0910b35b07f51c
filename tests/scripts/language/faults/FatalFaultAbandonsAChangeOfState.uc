class FatalFaultAbandonsAChangeOfState extends Actor;

auto state Stuck
{
    function EndState() { assert(false); }     // expect warn: Assertion failed
    function Timer() { Log(GetStateName()); }  // expect: Stuck
Begin:
    SetTimer(1, false);
    GotoState('Free');
}

state Free
{
Begin:
    Log("never");
}
