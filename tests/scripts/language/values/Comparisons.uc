class Comparisons extends Actor;

function PostBeginPlay()
{
    Log("B" < "a" @ "ab" < "b" @ "a" == "A" @ "a" ~= "A" @ "" <= "");  // expect: True True False True True
    Log(1.0 ~= 1.00005 @ 1.0 ~= 1.0002);                               // expect: True False
    Log(1 ClockwiseFrom 65535 @ 0 ClockwiseFrom 0 @ 32768 ClockwiseFrom 0);  // expect: True False False
    Log(rot(0,65536,0) == rot(0,0,0) @ vect(0,0,0) == -vect(0,0,0));   // expect: False True
}
