// The executioner of a jail. It waits unseen until it is triggered, rises, fidgets while it
// counts down, and explodes.
//
// The server sends one thing: a flip of bClientTrigger. From there each machine plays the whole
// sequence by itself, because the states are `simulated`. Only the damage is the server's alone.
class GiantSpider extends Actor
    placeable;

var() float RiseDelay;      // seconds from the trigger until it appears
var() int FuseSeconds;      // seconds from when it stands until it explodes
var() int Damage;
var() array<name> Fidgets;  // idle animations, of which each machine picks its own
var() Sound TickSound, BlastSound;

var int SecondsLeft;

auto simulated state Lurking
{
    // Not simulated: only the server decides that there is to be an execution.
    function Trigger(Actor Other, Pawn EventInstigator)
    {
        local Jail Cell;

        Cell = FindJail();
        if (Cell == None || Cell.GetInmates().Length == 0)
            return;
        bClientTrigger = !bClientTrigger;
        NetUpdateTime = Level.TimeSeconds - 1;
        GotoState('Rising');
    }

    // The flip has reached a client.
    simulated event ClientTrigger()
    {
        GotoState('Rising');
    }

Begin:
    bHidden = true;
    SetCollision(false, false);
}

simulated state Rising
{
Begin:
    Sleep(RiseDelay);
    bHidden = false;
    SetCollision(true, true);
    SetLocation(Location);  // to encroach on whoever stands here
    PlayAnim('Rise');
    FinishAnim();
    GotoState('CountingDown');
}

simulated state CountingDown
{
    simulated event Timer()
    {
        if (--SecondsLeft > 0)
            PlaySound(TickSound);
        else
            Explode();
    }

Begin:
    SecondsLeft = FuseSeconds;
    SetTimer(1.0, true);
    while (true)
    {
        PlayAnim(Fidgets[Rand(Fidgets.Length)]);
        FinishAnim();
    }
}

simulated function Explode()
{
    SetTimer(0, false);
    StopAnimating();
    PlaySound(BlastSound);
    TriggerEvent(Event, Self, None);
    HurtInmates();
    GotoState('Lurking');
}

// Not simulated, so a client skips the call.
function HurtInmates()
{
    local array<Pawn> Inmates;
    local int I;

    Inmates = FindJail().GetInmates();
    for (I = 0; I < Inmates.Length; I++)
        Inmates[I].TakeDamage(Damage, None, Inmates[I].Location, vect(0,0,0), class'SpiderBlast');
}

function Jail FindJail()
{
    local Jail Cell;

    foreach AllActors(class'Jail', Cell)
        if (Cell.Holds(Self))
            break;
    return Cell;
}

event bool EncroachingOn(Actor Other)
{
    if (Pawn(Other) != None)
        Pawn(Other).GibbedBy(Self);
    return false;
}

defaultproperties
{
    Tag=Execute
    Event=Boom
    RiseDelay=0.5
    FuseSeconds=3
    Damage=500
    Fidgets=(Groom,Glare,Stamp)
    TickSound=Sound'Spider.Click'
    BlastSound=Sound'Spider.Blast'
    CollisionRadius=120
    CollisionHeight=60
    DrawType=DT_Mesh
    Mesh=Mesh'Spider.Giant'
    bHidden=True

    RemoteRole=ROLE_SimulatedProxy
    // A hidden actor is not relevant, and the flip must reach clients while it is hidden.
    bAlwaysRelevant=True
}
