// The projectile of CastFireball. Every machine simulates its flight.
class Fireball extends Projectile;

simulated event PostBeginPlay()
{
    Velocity = Vector(Rotation) * Speed;
}

// This runs outside any prediction, so only the server's fireball does harm.
simulated function ProcessTouch(Actor Other, Vector HitLocation)
{
    if (Wizard(Other) != None)
    {
        Wizard(Other).ApplyEffectFrom(class'Scorched', Wizard(Owner));
        Wizard(Other).ApplyEffectFrom(class'Burning', Wizard(Owner));
    }
    Destroy();
}

defaultproperties
{
    Speed=1000
}
