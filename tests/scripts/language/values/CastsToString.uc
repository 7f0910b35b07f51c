class CastsToString extends Actor;

function PostBeginPlay()
{
    Log(0.125 @ 0.375 @ -0.001 @ -0.335 @ 2.675);             // expect: 0.12 0.38 0.00 -0.34 2.67
    Log(vect(1,-2.5,0) @ -vect(0,0,0) @ rot(-1,0,65536));     // expect: 1.00,-2.50,0.00 0.00,0.00,0.00 65535,0,0
    Log(ROLE_Authority @ GetEnum(enum'ENetRole', Role));      // expect: 4 ROLE_Authority
    Log(GetEnum(enum'EAxis', 3) @ GetEnum(enum'EAxis', -1));  // expect: None None
    Log(Self @ Class @ Class.Class @ Owner @ None);           // expect: Map.CastsToString0 values.CastsToString Core.Class None None
    Log(new(Self, "Part") class'Object');                     // expect: Map.CastsToString0.Part
    Log(new(new class'Object', "Inner") class'Object');       // expect: Transient.Object0.Inner
}
