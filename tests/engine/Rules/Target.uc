class Target extends Actor;

function Actor FirstHit(Vector Extent)
{
    local Vector At, Facing;

    return Trace(At, Facing, vect(1000,0,0), Location, true, Extent);
}

defaultproperties
{
    bCollideActors=True
    bProjTarget=True
    CollisionRadius=10
    CollisionHeight=10
}
