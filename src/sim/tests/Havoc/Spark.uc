// What a predicted call spawns.
class Spark extends Actor;

defaultproperties
{
    LifeSpan=0.5
    RemoteRole=ROLE_SimulatedProxy
}
