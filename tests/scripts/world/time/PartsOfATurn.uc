class PartsOfATurn extends Actor;

function PostBeginPlay()
{
    PlayAnim('Wave');
    SetTimer(1, false);
    LifeSpan = 1;
    Velocity.X = 50;
    SetPhysics(PHYS_Projectile);
}

function AnimEnd(int Channel) { Log("AnimEnd"); }  // expect at 1: AnimEnd
function Tick(float DeltaTime) { if (Level.TimeSeconds == 1) Log("Tick" @ DeltaTime); }  // expect at 1: Tick 0.02

auto state Waiting
{
Begin:
    Sleep(0.98);
    Log("state code");  // expect at 1: state code
}

function Timer() { Log("Timer"); }                                  // expect at 1: Timer
function Destroyed() { Log("Destroyed" @ LifeSpan @ Location.X); }  // expect at 1: Destroyed 0.00 49.00
