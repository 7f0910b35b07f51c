class StateCodeEndsWithItsStatement extends Actor;

var int Hops;

function int Leave() { GotoState('Hopping'); Log("runs on"); return 1; }

auto state First
{
Begin:
    Hops = Leave() - 1;  // expect at 0.02: runs on
    Log("never");
}

// Ten changes in a row cannot all happen in one tick.
state Hopping
{
Begin:
    if (++Hops == 1 || Hops == 4 || Hops == 7)
        Log("hop" @ Hops);  // expect at 0.02: hop 1
                            // expect at 0.02: hop 4
                            // expect at 0.04: hop 7
    if (Hops < 10)
        GotoState('Hopping');
}
