// The `GotoState` in which a runaway loop is stopped has no effect.
class RunawayChangesNoState extends Actor;

var name Wanted;

function PostBeginPlay()
{
    SetTimer(0.1, true);
}

function Timer()
{
    // expect warn: Runaway loop detected
    if (Wanted != '')
    {
        Log(IsInState(Wanted));  // expect: False
        SetTimer(0, false);
        return;
    }
    while (true)
    {
        Wanted = 'Left';
        GotoState(Wanted);
        Wanted = 'Right';
        GotoState(Wanted);
    }
}

state Left {}
state Right {}
