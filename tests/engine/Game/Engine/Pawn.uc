class Pawn extends Actor;

var float HearingThreshold;

defaultproperties
{
    RemoteRole=ROLE_SimulatedProxy
    HearingThreshold=1000
}
