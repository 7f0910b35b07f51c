// A duellist. It is its own avatar: it stands in the world, and can be hit.
class Wizard extends AbilitySystem;

// Not simulated: clients get all this as replicated values.
event BeginPlay()
{
    SetBaseAttribute('Health', 100);
    SetBaseAttribute('Mana', 100);
    GiveAbility(class'CastFireball');
    GiveAbility(class'CastStun');
    GiveAbility(class'CastCleanse');
}

simulated event PredictionRejected(name Call, int Key)
{
    Log("The spell fizzles. Mana is back at" @ int(GetAttribute('Mana')));
}

// This counts over the whole world, as this machine sees it.
simulated function int CountFireballs()
{
    local Fireball Each;
    local int Count;

    foreach DynamicActors(class'Fireball', Each)
        Count++;
    return Count;
}

defaultproperties
{
    bHidden=False
    bCollideActors=True
    bProjTarget=True
    CollisionRadius=40
}
