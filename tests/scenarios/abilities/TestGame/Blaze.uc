// Has a cue of each kind.
class Blaze extends GameplayEffect;

static function Applied(AbilitySystem Source, AbilitySystem Target)
{
    TestSystem(Target).Applications++;
}

defaultproperties
{
    Duration=3.5
    Period=1.0
    Cue=Sound'Fx.Ignite'
    CueAnim=Flinch
    PeriodCue=Sound'Fx.Crackle'
    CueClass=class'BlazeCue'
}
