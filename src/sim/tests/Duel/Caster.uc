// Its owner casts at random, while the server changes its mana and refuses some of the casts.
class Caster extends Actor;

var int Mana;
var int Digest;     // of the costs, in order
var int Accepted;
var int Casts;      // not replicated
var int LastKey;    // of the latest call or turn that the other values include
var bool bBusy;

replication
{
    reliable if (Role == ROLE_Authority)
        Mana, Digest, LastKey, bBusy;
}

predicted function bool Cast(int Cost, bool bRefused)
{
    if (Mana < Cost)
        return false;
    Mana -= Cost;
    Digest = (Digest * 31 + Cost) & 0xFFFF;
    Casts++;
    LastKey = PredictionKey();
    Log(Cost);
    PlaySound(Sound'Duel.Whoosh');
    Spawn(class'Shot', Self);
    if (Role == ROLE_Authority && bRefused)
        return false;
    if (Role == ROLE_Authority)
        Accepted++;
    return true;
}

predicted function bool Chant(bool bRefused)
{
    Log("chant");
    GotoState('Chanting');
    return Role < ROLE_Authority || !bRefused;
}

// Each round of its timer goes into the digest, in order among the casts.
predicted state Chanting
{
    event BeginState()
    {
        SetTimer(0.05, true);
    }

    event EndState()
    {
        SetTimer(0, false);
    }

    event Timer()
    {
        Log("verse=" $ PredictionKey());
        Digest = (Digest * 31) & 0xFFFF;
        LastKey = PredictionKey();
    }

Begin:
    Sleep(0.33);
    GotoState('');
}

simulated event Tick(float DeltaTime)
{
    if (!bBusy || Rand(5) > 0)
        return;
    if (Role == ROLE_Authority)
        Mana = Max(0, Mana + Rand(60) - 20);
    else if (bNetOwner && Rand(3) == 0 && !IsInState('Chanting'))
        Chant(Rand(4) == 0);
    else if (bNetOwner)
        Cast(1 + Rand(20), Rand(4) == 0);
}

defaultproperties
{
    Mana=100
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
