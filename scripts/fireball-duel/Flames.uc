// Shows that a wizard burns.
class Flames extends GameplayCue;

simulated event Started(float Since)
{
    LoopAnimSince('Flicker', Since);
}
