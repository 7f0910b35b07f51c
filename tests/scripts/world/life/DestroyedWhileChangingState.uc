class DestroyedWhileChangingState extends Actor;

auto state Leaving
{
    function EndState() { Log("EndState"); Destroy(); }  // expect: EndState
Begin:
    GotoState('Arriving');
    Log("never");
}

state Arriving
{
    function BeginState() { Log("never"); }
}

function Destroyed() { Log(GetStateName()); }  // expect: Leaving
