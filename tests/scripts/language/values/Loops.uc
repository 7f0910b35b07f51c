class Loops extends Actor;

function PostBeginPlay()
{
    local int I;
    local string S;

    for (I = 0; I < 9; I++)
    {
        if (I == 1) continue;
        if (I == 3) break;
        S $= I;
    }
    Log(S @ I);  // expect: 02 3
    do { I++; continue; } until (I >= 0);
    Log(I);      // expect: 4
    do { if (++I == 7) break; };
    for (;;) if (++I > 8) break;
    while (I++ < 11);
    Log(I);      // expect: 12
Again:
    if (--I > 10) goto Again;
    goto 'Done';
    I = 0;
Done:
    if (I == 10) if (false) I = 1; else I = 2;
    Log(I);      // expect: 2
}
