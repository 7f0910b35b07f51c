class Timers extends Actor;

var int Rings;

function PostBeginPlay() { SetTimer(0.05, true); }

function Timer()
{
    Log(++Rings @ TimerRate @ bTimerLoop @ TimerCounter);
    // expect at 0.06: 1 0.05 True 0.01
    // expect at 0.10: 2 0.05 True 0.00
    // expect at 0.16: 3 0.05 True 0.01
    if (Rings == 3)
        SetTimer(0.001, true);  // expect at 0.18: 4 0.00 True 0.00
                                // expect at 0.20: 5 0.00 True 0.00
    if (Rings == 5)
    {
        SetTimer(1, false);     // expect at 1.20: 6 0.00 False 0.00
        GotoState('Other');
    }
    if (Rings == 6)
    {
        SetTimer(1, true);
        SetTimer(-1, true);
    }
}

state Other {}
