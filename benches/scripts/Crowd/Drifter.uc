// Flies through the others, and touches them.
class Drifter extends Actor;

var int Touches;

event PostBeginPlay()
{
    Velocity = VRand() * vect(200,200,0);
}

event Touch(Actor Other)
{
    Touches++;
}

defaultproperties
{
    Physics=PHYS_Projectile
    bCollideActors=True
    CollisionRadius=30
    CollisionHeight=30
}
