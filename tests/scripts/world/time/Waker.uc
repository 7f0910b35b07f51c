class Waker extends Actor;

function Timer()
{
    local Sleeper S;

    foreach AllActors(class'Sleeper', S)
        S.GotoState('Awake');
}
