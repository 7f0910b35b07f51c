// An actor with predicted states, which notes whether it ever slips back on this machine.
class Roller extends Actor;

var bool bRefuses;
var int Beats, Shots;
var float Furthest, Slip;
var string Order;

replication
{
    reliable if (Role < ROLE_Authority)
        ServerNote;
}

predicted function bool Enter(name Next)
{
    GotoState(Next);
    return !bRefuses;
}

predicted function bool Note(string Text)
{
    Order $= Text;
    return true;
}

function ServerNote(string Text)
{
    Order $= Text;
}

// A step calls this in every tick.
simulated function bool Look()
{
    Furthest = FMax(Furthest, Location.X);
    Slip = FMax(Slip, Furthest - Location.X);
    return true;
}

predicted state Rolling
{
    event BeginState()
    {
        SetTimer(0.1, true);
    }

    event EndState()
    {
        SetTimer(0, false);
    }

    event Tick(float DeltaTime)
    {
        Move(vect(100,0,0) * DeltaTime);
    }

    event Timer()
    {
        Beats++;
    }

Begin:
    Sleep(0.98);
    GotoState('');
}

predicted state Lunging
{
Begin:
    PlayAnim('WindUp');
    FinishAnim();
    Velocity = vect(500,0,0);
    SetPhysics(PHYS_Projectile);
    GotoState('Gliding');
}

predicted state Gliding
{
Begin:
    Sleep(0.2);
    SetPhysics(PHYS_None);
    GotoState('');
}

simulated state Stunned
{
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
