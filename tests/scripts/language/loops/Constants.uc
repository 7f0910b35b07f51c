// A loop's constants are loaded before it, whichever way it is entered.
class Constants extends Actor;

var int Stored;
var Actor Held;

function Spoil(out float F) { F = 99; }

// Leaves values where the next call has its registers.
function Litter(int A, int B, int C, int D) {}

function StoreFirst()
{
    local int I;

    do { Stored = 5; } until (++I == 3);
}

function ClearFirst()
{
    local int I;

    for (;;) { Held = None; if (++I == 3) break; }
}

function string Jump()
{
    local int I;
    local string S;

    goto Inside;
    while (I < 2)
    {
        S $= "a";
Inside:
        S $= "b";
        I++;
    }
    return S;
}

function string Enter(int Way)
{
    local string S;

    switch (Way)
    {
        case 0:
            do
            {
                S $= "x";
        case 1:
                S $= "y";
            } until (Len(S) > 2);
    }
    return S;
}

function PostBeginPlay()
{
    local int I;
    local float Sum;
    local Vector V;

    Log(Jump() @ Enter(0) @ Enter(1));                      // expect: bab xyxy yxy
    do
    {
        Spoil(4.0);
        Sum += 8.0 / 4.0;
        V += vect(1,0,0) + vect(0,2,0) + vect(0,0,3) + vect(4,0,0) + vect(0,5,0);
    } until (++I == 3);
    Log(Sum @ V);                                           // expect: 6.00 15.00,21.00,9.00

    Stored = 1;
    Litter(999991, 999992, 999993, 999994);
    StoreFirst();
    Litter(999991, 999992, 999993, 999994);
    ClearFirst();
    Log(Stored @ Held);                                     // expect: 5 None
}
