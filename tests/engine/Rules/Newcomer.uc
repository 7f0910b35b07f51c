// Records the order of its start-up events.
class Newcomer extends Actor;

var string Events;

simulated event BeginPlay() { Events $= "begin "; }
simulated event ZoneChange(ZoneInfo NewZone) { Events $= NewZone.Name $ " "; }
simulated event PhysicsVolumeChange(PhysicsVolume NewVolume) { Events $= NewVolume.Name $ " "; }
simulated event PostBeginPlay() { Events $= "post"; }

defaultproperties
{
    bAlwaysRelevant=True
    RemoteRole=ROLE_SimulatedProxy
}
