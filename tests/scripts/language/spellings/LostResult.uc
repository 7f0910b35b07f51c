// An `out` argument of another type is passed by value. The warning does not stop the function.
class LostResult extends Actor;

function Raise(out int N) { Log(++N); }

event PostBeginPlay()
{
    local byte Small;

    Small = 4;
    Raise(Small); // expect: 5
    Log(Small); // expect: 4
}
