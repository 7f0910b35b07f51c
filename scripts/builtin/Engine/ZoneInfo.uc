// There is no geometry, so the level is the only zone.
class ZoneInfo extends Info;

var() float KillZ;  // what falls below this gets FellOutOfWorld

defaultproperties
{
    bStatic=True
    bNoDelete=True
    KillZ=-10000
}
