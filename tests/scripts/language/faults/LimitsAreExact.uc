class LimitsAreExact extends Actor;

var int Turn;

function Descend(int Calls) { if (Calls > 1) Descend(Calls - 1); }

function Spin(int Rounds)
{
    local int I;

    for (I = 0; I < Rounds; I++);
}

function PostBeginPlay() { SetTimer(1, true); }

function Timer()
{
    switch (++Turn)
    {
        case 1: Descend(249); Log("deep"); break;                  // expect: deep
        case 2: Descend(250); Log("never"); break;                 // expect warn: Infinite script recursion
        case 3: Spin(5000000); Spin(5000000); Log("long"); break;  // expect: long
        case 4: Spin(5000000); Spin(5000001); Log("never");        // expect warn: Runaway loop detected
    }
}
