class LifeSpanCountsDown extends Actor;

auto state Living
{
Begin:
    LifeSpan = 1;
    Sleep(0.5);
    Log(LifeSpan);     // expect: 0.50
    LifeSpan = 0;
    Sleep(2);
    Extend(LifeSpan);
    Sleep(1);
    Extend(LifeSpan);  // expect destroy at 6.52: LifeSpanCountsDown
}

function Extend(out float Seconds) { Seconds += 2; }
