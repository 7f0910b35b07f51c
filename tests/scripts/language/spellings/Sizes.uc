// A size after the name makes an `array<T>` static, and may be a whole float.
class Sizes extends Actor;

const Slots = 4.0;

var array<config localized string>Lines;
var array<float> Weights[Slots], Growing;

function int Count(array<int> Given[2.0]) { return ArrayCount(Given) + Given[1]; }

event PostBeginPlay()
{
    local array<int> Pair[2];

    Pair[1] = 5;
    Log(Lines[0] @ ArrayCount(Weights) @ Weights[3] @ Growing.Length @ Count(Pair)); // expect: a 4 2.50 0 7
}

defaultproperties
{
    Lines(0)="a"
    Weights(3)=2.5
}
