// An actor that has had nothing but state code gets the other parts of a turn as soon as it asks.
class WaitingActorGainsParts extends Actor;

auto state Waiting
{
Begin:
    Sleep(0.1);
    Velocity.X = 50;
    SetPhysics(PHYS_Projectile);
    Sleep(0.1);
    SetPhysics(PHYS_None);
    Log("moved" @ Location.X);  // expect: moved 5.00
    Sleep(0.1);
    GotoState('Ticking');
}

state Ticking
{
    function Tick(float DeltaTime)
    {
        Log("Tick");  // expect at 0.34: Tick
        GotoState('Dancing');
    }
}

state Dancing
{
    function AnimEnd(int Channel)
    {
        Log("AnimEnd");  // expect at 1.44: AnimEnd
        GotoState('Dying');
    }

Begin:
    Sleep(0.1);
    PlayAnim('Wave');
}

state Dying
{
    function Destroyed()
    {
        Log("Destroyed");  // expect at 1.74: Destroyed
    }

Begin:
    Sleep(0.1);
    LifeSpan = 0.2;
}
