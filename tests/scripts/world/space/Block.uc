class Block extends Ball;

defaultproperties
{
    bBlockActors=True
}
