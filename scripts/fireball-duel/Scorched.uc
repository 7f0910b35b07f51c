// The instant damage of a fireball's hit.
class Scorched extends GameplayEffect;

defaultproperties
{
    Modifiers(0)=(Attribute=Health,Add=-20)
    Cue=Sound'Duel.Blast'
}
