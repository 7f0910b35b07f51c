// A loop's constants are loaded before it, whichever way it is entered.
class Constants extends Actor;

function Spoil(out float F) { F = 99; }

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
}
