// A player in the arena, who runs, dashes and shoots.
//
// Its owner predicts all three. Everyone else sees it move smoothly a little in the past, and hits
// it if they aim at where they see it.
class Fighter extends Pawn;

// One step is this many seconds of running.
const STEP_TIME = 0.02;
// Up to this much unused time is saved, so that steps which come late still count.
const SAVED_TIME_MAX = 0.5;

var float Speed, DashSpeed, DashSeconds, DashCooldown, ShotCooldown, Range;

var Vector Heading;     // the player's input
var Vector DashHeading;
// Each machine that runs the calls works these out for itself.
var SharedStamp RunUntil, DashReadyAt, ShotReadyAt;
var int Hits;

replication
{
    reliable if (Role == ROLE_Authority)
        Hits;
}

predicted function bool Step(Vector Direction)
{
    // Calling more often does not buy more steps. One step of grace absorbs the clock's rounding.
    if (SecondsSince(RunUntil) < -STEP_TIME)
        return false;
    if (SecondsSince(RunUntil) > SAVED_TIME_MAX)
        RunUntil = StampAfter(StampNow(), -SAVED_TIME_MAX);
    RunUntil = StampAfter(RunUntil, STEP_TIME);
    Move(Normal(Direction) * Speed * STEP_TIME);
    return true;
}

predicted function bool Dash(Vector Direction)
{
    if (SecondsSince(DashReadyAt) < 0)
        return false;
    DashReadyAt = StampAfter(StampNow(), DashCooldown);
    DashHeading = Normal(Direction);
    PlaySound(Sound'Arena.Dash');
    GotoState('Dashing');
    return true;
}

predicted function bool Shoot(Vector Direction)
{
    local Vector HitLocation, HitNormal;

    if (SecondsSince(ShotReadyAt) < 0)
        return false;
    ShotReadyAt = StampAfter(StampNow(), ShotCooldown);
    PlaySound(Sound'Arena.Shot');
    if (RewindTrace(HitLocation, HitNormal, Location + Normal(Direction) * Range, Location, true) != None)
        Hits++;
    return true;
}

// What a player with perfect aim does.
simulated function bool ShootAt(Actor Target)
{
    return Target != None && Shoot(Target.Location - Location);
}

// Not simulated, so watchers skip it. On the server Heading stays zero.
event Tick(float DeltaTime)
{
    if (Heading != vect(0,0,0))
        Step(Heading);
}

// Its Tick takes the place of the one above, so there is no running during a dash.
predicted state Dashing
{
    event Tick(float DeltaTime)
    {
        Move(DashHeading * DashSpeed * DeltaTime);
    }

Begin:
    Sleep(DashSeconds);
    GotoState('');
}

defaultproperties
{
    Speed=300
    DashSpeed=1000
    DashSeconds=0.3
    DashCooldown=1
    ShotCooldown=0.25
    Range=3000
    bNetInterpolate=True
    bAlwaysRelevant=True
    // Fighters pass through each other. A prediction cannot know where a moving body will be.
    bBlockActors=False
}
