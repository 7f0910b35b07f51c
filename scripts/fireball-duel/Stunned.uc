// An effect that blocks every spell while it lasts.
class Stunned extends GameplayEffect;

defaultproperties
{
    Duration=1.5
    GrantedTags(0)="State.Stunned"
    Cue=Sound'Duel.Ring'
}
