// An actor that the server moves at a steady Drift, and that notes how it moves on each machine.
class Puck extends Actor;

var Vector Drift;
var int Spin;
var Vector Last;
var float Longest, Shortest;    // its steps along X since Forget was called
var int TicksBetween;           // in which X was between 1000 and 4000

simulated function Forget()
{
    Longest = -9999;
    Shortest = 9999;
}

simulated event Tick(float DeltaTime)
{
    local Rotator Turned;

    if (Role == ROLE_Authority)
    {
        Move(Drift * DeltaTime);
        Turned = Rotation;
        Turned.Yaw += Spin * DeltaTime;
        SetRotation(Turned);
    }
    Longest = FMax(Longest, Location.X - Last.X);
    Shortest = FMin(Shortest, Location.X - Last.X);
    if (Location.X > 1000 && Location.X < 4000)
        TicksBetween++;
    Last = Location;
}

// Its owner can move it by a replicated call, or by a predicted one.
function ServerPush()
{
    Move(vect(6,0,0));
}

predicted function bool Push()
{
    return Move(vect(6,0,0));
}

var bool bHasHit;

function ServerShoot(Vector Target)
{
    local Vector At, Facing;

    bHasHit = RewindTrace(At, Facing, Target, Location, true) != None;
}

simulated function bool Ask()
{
    ServerPush();
    return true;
}

replication
{
    reliable if (Role < ROLE_Authority)
        ServerPush, ServerShoot;
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bAlwaysRelevant=True
    bNetInterpolate=True
    bCollideActors=True
    bProjTarget=True
    CollisionRadius=10
}
