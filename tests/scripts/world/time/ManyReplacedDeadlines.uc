class ManyReplacedDeadlines extends Actor;

var int I;

// Deadlines that are replaced by earlier ones pile up, and clearing them out loses no live one.
auto state Waiting
{
Begin:
    Spawn(class'Waker').SetTimer(2, false);
    Spawn(class'Sleeper');  // expect at 2.02: Sleeper0
    for (I = 3000; I > 0; I--)
        Spawn(class'Waker').SetTimer(100 + I, false);
    DestroyLate();
}

function DestroyLate()
{
    local Waker W;

    foreach AllActors(class'Waker', W)
        if (W.TimerRate > 100)
            W.Destroy();
}
