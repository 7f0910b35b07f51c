// Uses what uscript adds to a game's own Actor.
class Lamp extends Actor;

var repnotify float LitAt;
var int Charge;

replication
{
    reliable if (Role == ROLE_Authority)
        LitAt, Charge;
}

event Trigger(Actor Other, Pawn EventInstigator)
{
    LitAt = Level.ServerTime;
    Glow = 5;
    DrawScale = 3;
    GotoStateSince('Lit', LitAt);
}

simulated event ReplicatedEvent(name VarName)
{
    GotoStateSince('Lit', LitAt);
}

predicted function bool AddCharge()
{
    Charge++;
    return true;
}

simulated state Lit
{
Begin:
    Sleep(1);
    GotoState('');
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
