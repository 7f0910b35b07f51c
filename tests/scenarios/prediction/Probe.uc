// One predicted function for each thing that a window can do.
class Probe extends Actor;

var int Count;          // replicated
var Vector Aim;         // replicated
var Token Held;         // replicated
var bool bVeto;         // set on one machine: calls there do their work, and then return false
var bool bFault;
var int Tally, Accepted, Rejected, LastKey, CountWhenAnswered;
var int Rings, Pings, Pongs, Wakes, Draw, SeenKey;
var float SeenTime;
var array<int> List;
var string Text;
var Ledger Book;
var Token Made, Spare;

replication
{
    reliable if (Role == ROLE_Authority) Count, Aim, Held, ClientPong;
    reliable if (Role < ROLE_Authority) ServerPing;
}

predicted function bool Add(int Amount)
{
    Count += Amount;
    Tally += Amount;
    SeenKey = PredictionKey();
    SeenTime = PredictionTime();
    return !bVeto;
}

predicted function bool AddBelow(int Amount, int Limit)
{
    Count += Amount;
    return Count < Limit;
}

predicted function bool Nest()
{
    Count += 1;
    AddBelow(10, 0);
    Add(100);
    return !bVeto;
}

private predicted function bool Secret()
{
    Count += 5;
    return true;
}

protected predicted function bool Guarded()
{
    Count += 50;
    return true;
}

simulated function bool CallHidden()
{
    return Secret() && Guarded();
}

predicted function bool CallHiddenInWindow()
{
    return CallHidden();
}

predicted function bool AddTo(Probe Other)
{
    return Other.Add(7) && !bVeto;
}

predicted function bool Scribble()
{
    List[List.Length] = 7;
    List.Remove(0, 1);
    Text $= "!";
    Book.Total += 3;
    return !bVeto;
}

predicted function bool Point(Vector Where)
{
    Aim = Where;
    return !bVeto;
}

predicted function bool Scale(float Factor)
{
    Count += 1;
    return true;
}

predicted function bool Shift(Vector Delta)
{
    Move(Delta);
    return !bVeto;
}

predicted function bool Crash()
{
    Count += 1;
    assert(!bFault);
    return true;
}

predicted function bool Roll()
{
    Draw = Rand(1000000);
    SeenTime = PredictionTime();
    Count += 1;
    return true;
}

predicted function bool Ring(float Delay)
{
    SetTimer(Delay, false);
    Count += 1;
    return !bVeto;
}

predicted function bool Charge()
{
    GotoState('Charging');
    Count += 1;
    return !bVeto;
}

predicted function bool Perform()
{
    Log("performing");
    PlayAnim('Bow');
    LoopAnim('Sway',,, 1);
    PlaySound(Sound'Fx.Chime');
    Count += 1;
    return !bVeto;
}

predicted function bool Ping()
{
    ServerPing();
    Count += 1;
    return !bVeto;
}

predicted function bool Pong()
{
    ClientPong();
    return !bVeto;
}

predicted function bool Make(class<Token> Kind)
{
    Made = Spawn(Kind, Self);
    Count += 1;
    return !bVeto;
}

predicted function bool MakeUnlessVetoed()
{
    Made = Spawn(class'Token', Self);
    if (!bVeto)
        Spare = Spawn(class'Token', Self);
    return true;
}

predicted function bool Smash()
{
    return Held.Destroy() && !bVeto;
}

function ServerPing()
{
    Pings++;
}

simulated function ClientPong()
{
    Pongs++;
}

simulated event Timer()
{
    Rings++;
}

simulated function int CountTokens()
{
    local Token Each;
    local int Found;

    foreach DynamicActors(class'Token', Each)
        Found++;
    return Found;
}

simulated event PredictionAccepted(name Call, int Key)
{
    Accepted++;
    LastKey = Key;
    CountWhenAnswered = Count;
}

simulated event PredictionRejected(name Call, int Key)
{
    Rejected++;
    LastKey = Key;
    CountWhenAnswered = Count;
}

simulated state Charging
{
Begin:
    Wakes++;
    Sleep(0.3);
    Wakes++;
    Sleep(0.3);
    Wakes++;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
}
