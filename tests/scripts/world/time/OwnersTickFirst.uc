class OwnersTickFirst extends Actor;

function PostBeginPlay()
{
    local Ticker T[4];
    local int I;

    for (I = 0; I < 4; I++)
        T[I] = Spawn(class'Ticker');
    T[0].SetOwner(T[2]);
    // expect at 0.02: Ticker1
    // expect at 0.02: Ticker2
    // expect at 0.02: Ticker0
    // expect at 0.02: Ticker3
}

auto state Spawning
{
Begin:
    Spawn(class'Ticker');  // expect at 0.04: Ticker4
}
