// The server switches it every second or two, and each client follows with a state and a sound.
class Lamp extends Actor;

var bool bLit;

replication
{
    reliable if (Role == ROLE_Authority) bLit;
}

event PostBeginPlay()
{
    SetTimer(1 + FRand(), true);
}

event Timer()
{
    bLit = !bLit;
    Follow();
}

simulated event PostNetBeginPlay()
{
    Follow();
}

simulated event PostNetReceive()
{
    // Until it has first followed, a lamp is in no state, and then has nothing to switch.
    if (GetStateName() != Class.Name && bLit != IsInState('Lit'))
        PlaySound(Sound'Fair.Click');
    Follow();
}

simulated function Follow()
{
    if (bLit)
        GotoState('Lit');
    else
        GotoState('Dark');
}

simulated state Lit
{
}

simulated state Dark
{
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
    bNetNotify=True
}
