class Stun extends GameplayEffect;

defaultproperties
{
    Duration=1.0
    GrantedTags(0)="State.Stunned"
}
