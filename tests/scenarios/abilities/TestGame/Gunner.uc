// Holds the trigger down on its owner: it tries to shoot in every tick.
class Gunner extends TestSystem;

var bool bFiring;
var bool bForgetsCooldown;  // a cheat: wipes its own copy of the cooldown before each try

simulated event Tick(float DeltaTime)
{
    Super.Tick(DeltaTime);
    if (bForgetsCooldown)
        Abilities[0].ReadyAt = 0;
    if (bFiring)
        TryActivateAbility(class'Shot');
}

simulated function int Shots()
{
    return 1000 - GetAttribute('Ammo');
}

function Arm()
{
    SetBaseAttribute('Ammo', 1000);
    GiveAbility(class'Shot');
}
