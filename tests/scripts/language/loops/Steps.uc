// The end of a loop's round is one op, in several forms.
class Steps extends Actor;

var array<int> Items;
var int Limit;

function PostBeginPlay()
{
    local int I, Last, Stride, Count;
    local array<int> Own;
    local string S;

    Last = MaxInt;
    for (I = MaxInt - 2; I <= Last && Count < 5; I++) Count++;
    Log(Count @ I);                                         // expect: 5 -2147483646
    Count = 0;
    for (I = MaxInt - 2; I <= Last; I++) if (++Count == 5) break;
    Log(I);                                                 // expect: -2147483647
    for (I = 10; I >= -200; I -= 100) S $= I $ ",";
    for (I = 0; I != 600; I += 200) S $= I $ ",";
    Log(S);                                                 // expect: 10,-90,-190,0,200,400,
    S = "";
    Last = 20;
    Stride = 1;
    for (I = 0; I < Last; I += Stride) S $= Stride++;
    Log(S @ I);                                             // expect: 12345 20

    // The length is read anew in each round.
    Items.Length = 1;
    Own.Length = 6;
    for (I = 0; I < Items.Length; I++) if (I < 3) Items[Items.Length] = I;
    for (Count = 0; Count < Own.Length; Count++) Own.Remove(0, 1);
    Log(I @ Count);                                         // expect: 4 3
    for (I = -2; I < Own.Length; I++) if (I == 0) continue; else Limit += I;
    Log(Limit);                                             // expect: 0
}
