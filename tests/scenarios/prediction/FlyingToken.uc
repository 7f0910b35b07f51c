// Moves at 100 units a second.
class FlyingToken extends Token;

defaultproperties
{
    Physics=PHYS_Projectile
    Velocity=(X=100)
}
