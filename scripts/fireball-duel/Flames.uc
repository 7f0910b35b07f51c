// The cue that shows, on every machine, that a wizard is burning.
class Flames extends GameplayCue;

simulated event Started(float Since)
{
    LoopAnimSince('Flicker', Since);
}
