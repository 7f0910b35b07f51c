// `GotoState('None')` leaves all states, even if one has that name.
class NoneMeansNoState extends Actor;

function PostBeginPlay()
{
    SetTimer(0.1, false);
}

function Timer()
{
    GotoState('Idle');
    GotoState('None');
    Log(GetStateName());  // expect: NoneMeansNoState
}

state Idle {}

state None
{
Begin:
    Log("in the state called None");
}
