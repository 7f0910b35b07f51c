// Flies by its own physics on every machine, and explodes on what it meets.
// A subclass sets Velocity from Speed, and deals the damage.
class Projectile extends Actor
    abstract;

var float Speed;
var float MaxSpeed;     // 0 is no limit
var float Damage, DamageRadius, MomentumTransfer;
var class<DamageType> MyDamageType;

simulated singular function Touch(Actor Other)
{
    if (Other.bProjTarget || Other.bBlockActors)
        ProcessTouch(Other, Location);
}

simulated function ProcessTouch(Actor Other, Vector HitLocation)
{
    if (Other != Instigator)
        Explode(HitLocation, Normal(HitLocation - Other.Location));
}

simulated singular function HitWall(Vector HitNormal, Actor Wall)
{
    Explode(Location, HitNormal);
}

simulated function Explode(Vector HitLocation, Vector HitNormal)
{
    Destroy();
}

defaultproperties
{
    Physics=PHYS_Projectile
    MaxSpeed=2000
    LifeSpan=14
    RemoteRole=ROLE_SimulatedProxy
    bNetTemporary=True
    bReplicateInstigator=True
    bNetInitialRotation=True
    DrawType=DT_Mesh
    bCollideActors=True
    CollisionRadius=0
    CollisionHeight=0
}
