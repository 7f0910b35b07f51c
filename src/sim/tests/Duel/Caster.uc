// Its owner casts at random, while the server changes its mana and refuses some of the casts.
class Caster extends Actor;

var int Mana;
var int Digest;     // of the costs, in order
var int Accepted;
var int Casts;      // not replicated
var bool bBusy;

replication
{
    reliable if (Role == ROLE_Authority)
        Mana, Digest, bBusy;
}

predicted function bool Cast(int Cost, bool bRefused)
{
    if (Mana < Cost)
        return false;
    Mana -= Cost;
    Digest = (Digest * 31 + Cost) & 0xFFFF;
    Casts++;
    Log(Cost);
    PlaySound(Sound'Duel.Whoosh');
    Spawn(class'Shot', Self);
    if (Role == ROLE_Authority && bRefused)
        return false;
    if (Role == ROLE_Authority)
        Accepted++;
    return true;
}

simulated event Tick(float DeltaTime)
{
    if (!bBusy || Rand(5) > 0)
        return;
    if (Role == ROLE_Authority)
        Mana = Max(0, Mana + Rand(60) - 20);
    else if (bNetOwner)
        Cast(1 + Rand(20), Rand(4) == 0);
}

defaultproperties
{
    Mana=100
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
