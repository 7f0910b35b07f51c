// A bell that rings on clients through bClientTrigger, and gets it wrong in two ways.
//
// A client is sent values, not changes. Two flips between updates leave the value as it was, so
// both are lost. And after an odd number of flips, a late joiner takes the value for a new one.
class ToggleBell extends Actor
    placeable;

var int Rings;  // how often it has rung on this machine

function Trigger(Actor Other, Pawn EventInstigator)
{
    bClientTrigger = !bClientTrigger;
    Ring();
}

simulated event ClientTrigger()
{
    Ring();
}

simulated function Ring()
{
    Log("ring" @ ++Rings);
}

defaultproperties
{
    Tag=Ring
    RemoteRole=ROLE_SimulatedProxy
}
