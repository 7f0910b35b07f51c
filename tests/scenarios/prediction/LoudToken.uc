// Makes a sound in its own start-up.
class LoudToken extends Token;

simulated event PostBeginPlay()
{
    PlaySound(Sound'Fx.Pop');
}
