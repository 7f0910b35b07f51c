class NewAndWithin extends Actor;

var int Coins, Shared;

function int Price() { return 100; }

function PostBeginPlay()
{
    local Pocket P;
    local class<Object> Kind;

    Shared = 10;
    P = new(Self, "Left", RF_Transient) class'Pocket';  // expect: created Left 1
    P.Spend();
    Log(Coins @ P.Outer.Coins);                         // expect: -111 -111
    P = new(Self) class'Pocket';                        // expect: created Pocket0 1
    Log((new class'Idea') @ (new Kind));                // expect: None None
}
