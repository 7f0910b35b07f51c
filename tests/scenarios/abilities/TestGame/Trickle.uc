// Its period is shorter than the latency.
class Trickle extends GameplayEffect;

defaultproperties
{
    Duration=1.0
    Period=0.05
    Modifiers(0)=(Attribute=Health,Add=-1)
}
