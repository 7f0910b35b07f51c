// The look of a lasting effect, such as flames. It does not replicate: each machine spawns its own
// when it sees the effect, predicted or not, and destroys it when the effect is gone.
// Its Owner is the AbilitySystem. Make its functions `simulated`, so that their sounds stay local.
class GameplayCue extends Actor
    abstract;

var class<GameplayEffect> Effect;
var SharedStamp EffectStart;    // when the effect began, which for a late joiner is long ago

// Since is EffectStart as a float. That suits LoopAnimSince, and EffectStart suits LoopAnimAt.
simulated event Started(float Since);

// A period of the effect has ended.
simulated event Pulsed();

defaultproperties
{
    RemoteRole=ROLE_None
}
