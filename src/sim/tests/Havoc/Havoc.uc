// Does random things to Subjects on every machine until StopAt. What it logs is read by
// promises.rs.
class Havoc extends Actor;

const SUBJECTS_MAX = 10;

var() float StopAt;
var int LastCall;

simulated event Tick(float DeltaTime)
{
    local array<Subject> Subjects;
    local Subject Each;
    local int I;

    if (Level.ServerTime >= StopAt)
    {
        Disable('Tick');
        return;
    }
    if (Role == ROLE_Authority)
        for (I = Rand(4); I > 0; I--)
            Meddle();

    // Calls come last, so that each is on an actor which its owner can be sent.
    Subjects = GetSubjects();
    for (I = Rand(3); I > 0 && Subjects.Length > 0; I--)
    {
        Each = Subjects[Rand(Subjects.Length)];
        if (Rand(4) == 0)
            Each.Charge(Rand(5));
        else if (Rand(3) == 0)
            Each.Call(++LastCall, "unreliable");
        else if (Role == ROLE_Authority || (Each.bAnchor && Each.bNetOwner))
            Each.Call(++LastCall, "certain");
        else
            // The server drops it unless this client is then the owner.
            Each.Call(++LastCall, "doubtful");
    }
}

simulated function array<Subject> GetSubjects()
{
    local array<Subject> Subjects;
    local Subject Each;

    foreach DynamicActors(class'Subject', Each)
        if (!Each.bTearOff)
            Subjects[Subjects.Length] = Each;
    return Subjects;
}

function Meddle()
{
    local array<Subject> Subjects;
    local Subject Chosen, Other;
    local int Action;

    Subjects = GetSubjects();
    Action = Rand(40);
    if (Subjects.Length == 0 || (Action < 4 && Subjects.Length < SUBJECTS_MAX))
    {
        Spawn(class'Subject', AnyPlayer(),, AnyPlace()).Write(None);
        return;
    }
    Chosen = Subjects[Rand(Subjects.Length)];
    Other = Subjects[Rand(Subjects.Length)];
    if (Action >= 13 || Chosen.bAnchor)
        Chosen.Write(Other);
    else if (Action < 6)
        Dismiss(Chosen);
    else if (Action < 8)
        Chosen.SetOwner(AnyPlayer());
    else if (Action == 8 && !Other.IsBelow(Chosen))
        Chosen.SetOwner(Other);
    else if (Action == 9)
        Chosen.bHidden = !Chosen.bHidden;
    else if (Action == 10)
        Chosen.SetLocation(AnyPlace());
    else if (Action == 11 && Level.ControllerList != None)
        Level.ControllerList.SetLocation(AnyPlace());
    else if (Action == 12 && Rand(4) == 0 && !Chosen.bNoDelete)
        Chosen.bTearOff = true;
}

// Destroys an actor after a last call, which is dropped only if the actor is not open.
function Dismiss(Subject Chosen)
{
    if (Chosen.bAnchor || Chosen.bNoDelete || Chosen.bTearOff || Level.ServerTime >= StopAt)
        return;
    if (Chosen.bAlwaysRelevant && Chosen.OpenFor != None && Chosen.OpenFor == Chosen.Player())
        Chosen.Call(++LastCall, "certain");
    else
        Chosen.Call(++LastCall, "doubtful");
    Chosen.Destroy();
}

// Now and then nobody.
function Controller AnyPlayer()
{
    local Controller Player;

    for (Player = Level.ControllerList; Player != None && Rand(2) == 0;
        Player = Player.nextController);
    return Player;
}

// Each is within sight of the next, and no further.
function Vector AnyPlace()
{
    return vect(10000,0,0) * Rand(4);
}

// On the server, what each client should have. On a client, what it has.
simulated function Report()
{
    local Subject Each;
    local Controller Player;

    foreach DynamicActors(class'Subject', Each)
    {
        for (Player = Level.ControllerList; Player != None; Player = Player.nextController)
            Log("has" @ Player.PlayerReplicationInfo.PlayerName @ Each.Name
                @ Each.RelevancyFor(Player)
                @ Each.Describe(Each.IsBelow(Player)));
        if (Level.NetMode == NM_Client)
            Log("has server" @ Each.Name @ "copy" @ Each.Describe(Each.bNetOwner));
    }
}

defaultproperties
{
    bNoDelete=True
    RemoteRole=ROLE_SimulatedProxy
}
