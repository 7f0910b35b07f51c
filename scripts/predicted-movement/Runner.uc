// A pawn that its player moves with one predicted call a tick. The client sends only a direction.
// The server works the step out with its own speed, from its own position, and its answer puts the
// client right if they differ.
class Runner extends Pawn;

// One step is this many seconds of running.
const STEP_TIME = 0.02;

// Up to this much unused time is saved, so that steps delayed by a lost packet still count.
const SAVED_TIME_MAX = 0.5;

var float Speed;
var SharedStamp RunUntil;   // the shared time that the steps so far have used up

var Vector Heading;         // the player's input
var Vector LastShown;
var float LargestJump;      // how far it has ever moved between ticks, other than by its own step
var int Rejections;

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

// Not simulated, so watchers skip it. On the server Heading stays zero.
event Tick(float DeltaTime)
{
    LargestJump = FMax(LargestJump, VSize(Location - LastShown));
    if (Heading != vect(0,0,0))
        Step(Heading);
    LastShown = Location;
}

simulated event PostNetBeginPlay()
{
    LastShown = Location;
}

simulated event PredictionRejected(name Call, int Key)
{
    Rejections++;
}

defaultproperties
{
    Speed=300
    RemoteRole=ROLE_AutonomousProxy
    bAlwaysRelevant=True
}
