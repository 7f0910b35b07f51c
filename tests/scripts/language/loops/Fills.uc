// A loop that only stores one value ends where its rounds would have.
class Fills extends Actor;

function string Show(array<int> Items)
{
    local int I;
    local string S;

    for (I = 0; I < Items.Length; I++)
        S $= Items[I];
    return S;
}

function PostBeginPlay()
{
    local array<int> A;
    local int I, Last, Pace;

    A.Length = 6;
    Last = 4;
    Pace = 2;
    for (I = 0; I < A.Length; I++) A[I] = 1;
    Log(Show(A) @ I);                                   // expect: 111111 6
    for (I = 0; I <= Last; I += Pace) A[I] = 2;
    Log(Show(A) @ I);                                   // expect: 212121 6
    for (I = 1; I < Last; I++) A[I] = 3;
    Log(Show(A) @ I);                                   // expect: 233321 4
    for (I = 5; I > 3; I--) A[I] = 4;
    Log(Show(A) @ I);                                   // expect: 233344 3
    for (I = 4; I < 11; I += 3) A[I] = 5;
    Log(Show(A) @ I);                                   // expect: 23335405005 13
    for (I = 0; I < 3; I++) A[I] = I;
    for (I = 1; I < 9; I += I) A[I] = 7;
    Log(Show(A) @ I);                                   // expect: 07737405705 16
}
