// Whether a change of state calls an event depends on the state that is left, each time.
class SameChangeFromTwoStates extends Actor;

function PostBeginPlay()
{
    SetTimer(0.1, false);
}

function Timer()
{
    local int Round;

    for (Round = 0; Round < 2; Round++)
    {
        GotoState('Quiet');
        GotoState('Goal');
        GotoState('Noisy');
        GotoState('Goal');
    }
}

state Quiet {}

state Noisy
{
    // expect: leaving Noisy
    // expect: leaving Noisy
    function EndState() { Log("leaving Noisy"); }
}

state Goal
{
Begin:
    Log("arrived");  // expect: arrived
}
