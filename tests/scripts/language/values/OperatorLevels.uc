class OperatorLevels extends Actor;

function PostBeginPlay()
{
    local int A, B;
    local string S;

    Log(-2 ** 2 @ 2 ** 3 ** 2 @ 10 - 3 - 2);              // expect: 4.00 64.00 5
    Log(1 | 2 & 2 @ 1 + 1 << 2 @ 6 ^ 3 & 1);              // expect: 2 8 1
    Log(true || false && false @ true ^^ true && false);  // expect: True False
    Log("a" $ 1 == 2 @ 1 == 1 != 2 == 3);                 // expect: aFalse True
    A = 1; B = 2;
    Log(A+++B @ A);                                       // expect: 3 2
    S = "a-b-A";
    S -= "-" $ "b";
    S @= 1 + 2;
    S -= "a";
    Log(S);                                               // expect: -A 3
    A -= 1 + 1;
    Log(A);                                               // expect: 0
}
