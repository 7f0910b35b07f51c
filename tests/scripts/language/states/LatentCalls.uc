class LatentCalls extends Actor;

var int I;

auto state Waiting
{
Begin:
    for (I = 0; I < 2; I++)
        switch (I)
        {
            case 0: Sleep(0); Log("zero"); break;                // expect at 0.04: zero
            default: if (I > 0) Sleep(0.05); Log("rounded up");  // expect at 0.10: rounded up
        }
    Sleep(-1);
    SetTimer(0.5, false);
    Sleep(1);
    Log("never");
Woken:
    Log("woken");                                                // expect at 0.64: woken
}

function Timer() { GotoState('Waiting', 'Woken'); }
