// Does something at random a few times a second, on its owner and on the server.
class RandomPlayer extends TestSystem;

var bool bPlaying;
var AbilitySystem Foe;
var array<class<GameplayEffect> > Kinds;

event BeginPlay()
{
    GiveAbility(class'Strike');
    GiveAbility(class'Channel');
}

simulated event Tick(float DeltaTime)
{
    Super.Tick(DeltaTime);
    if (!bPlaying || Rand(8) != 0)
        return;
    switch (Rand(6))
    {
        case 0: Use(Kinds[Rand(Kinds.Length)]); break;
        case 1: Lose(Kinds[Rand(Kinds.Length)]); break;
        case 2: TryActivateAbility(class'Strike', Foe); break;
        case 3: TryActivateAbility(class'Channel'); break;
        case 4: CancelAbility(); break;
        case 5: Meddle(); break;
    }
}

// On the server.
function Meddle()
{
    SetBaseAttribute('Mana', 100);
    bVeto = Rand(3) == 0;
}

simulated function string Describe()
{
    return GetAttribute('Health') @ GetAttribute('Mana') @ GetAttribute('Speed') @ GetAttribute('Shield')
        @ HasTag('Buff') @ CountCues() @ IsAnimating();
}

defaultproperties
{
    Kinds=(Wound,Halve,Stun,Haste,Rage,Poison,Decay,Trickle,Recharge,Bleed,Frenzy,Pierce,Acid,Blaze)
}
