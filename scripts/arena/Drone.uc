// A target that the server flies in circles.
class Drone extends Actor
    placeable;

var() float Radius, SecondsPerRound;

var Vector Centre;
var SharedStamp LaunchedAt;

event PostBeginPlay()
{
    Centre = Location;
    LaunchedAt = StampNow();
}

event Tick(float DeltaTime)
{
    local float Angle;
    local Vector Offset;

    // Whole rounds are taken off, so that the angle stays small and precise.
    if (SecondsSince(LaunchedAt) >= SecondsPerRound)
        LaunchedAt = StampAfter(LaunchedAt, SecondsPerRound);
    Angle = 2 * Pi * SecondsSince(LaunchedAt) / SecondsPerRound;
    Offset.X = Cos(Angle) * Radius;
    Offset.Y = Sin(Angle) * Radius;
    SetLocation(Centre + Offset);
}

defaultproperties
{
    Radius=400
    SecondsPerRound=3
    bNetInterpolate=True
    bAlwaysRelevant=True
    bCollideActors=True
    bProjTarget=True
    CollisionRadius=20
    CollisionHeight=40
}
