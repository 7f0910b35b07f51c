class OptionalAndCoerce extends Actor;

function string Show(optional int A, optional string B, optional vector C) { return A $ B $ C.Z; }
function int Twice(coerce int N) { return 2 * N; }

function PostBeginPlay()
{
    Log(Show(1, "b", vect(0,0,3)) @ Show(,, vect(0,0,3)) @ Show());  // expect: 1b3.00 03.00 00.00
    Log(Twice("21") @ Twice(true) @ Twice(1.9));                     // expect: 42 2 2
}
