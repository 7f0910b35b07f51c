// From 10 s to 70 s: logs the ticks of the server, and on a client the updates of one counter.
class Meter extends Actor;

var() int Period;
var Counter Watched;
var int AtStart;

event PostBeginPlay()
{
    local int I;

    for (I = 0; I < 1000; I++)
    {
        Watched = Spawn(class'Counter');
        Watched.Period = Period;
        Watched.Ticks = I;
    }
}

simulated function int Reading()
{
    if (Role == ROLE_Authority)
        return Watched.Ticks;
    return Watched.Arrivals;
}

auto simulated state Measuring
{
Begin:
    Sleep(10 - Level.ServerTime);
    foreach DynamicActors(class'Counter', Watched)
        break;
    Watched.bNetNotify = true;
    AtStart = Reading();
    Sleep(60);
    Log(Reading() - AtStart);
}

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    bNoDelete=True
}
