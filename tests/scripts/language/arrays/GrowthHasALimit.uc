class GrowthHasALimit extends Actor;

var array<byte> A;
var string S;

auto state Growing
{
Begin:
    A[16777215] = 1;
    Log(A.Length);   // expect: 16777216
    SetTimer(0.1, false);
    A.Insert(0, 1);  // expect warn: Out of script memory
    Log("never");
}

function Timer()
{
    A.Length = 0;
    for (S = "x"; Len(S) < 16777216; S $= S);
    Log(Len(S));  // expect: 16777216
    S $= "x";     // expect warn: Out of script memory
    Log("never");
}
