class BlazeCue extends GameplayCue;

simulated event Started(float Since)
{
    TestSystem(Owner).CuesStarted++;
}

simulated event Pulsed()
{
    TestSystem(Owner).Pulses++;
}
