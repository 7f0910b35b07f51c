// A round cell. As an Info it exists only on the server.
class Jail extends Info
    placeable;

var() float Radius;

function bool Holds(Actor Other)
{
    return VSize(Other.Location - Location) <= Radius;
}

function array<Pawn> GetInmates()
{
    local array<Pawn> Inmates;
    local Pawn Candidate;

    foreach DynamicActors(class'Pawn', Candidate)
        if (Candidate.Health > 0 && Holds(Candidate))
            Inmates[Inmates.Length] = Candidate;
    return Inmates;
}

defaultproperties
{
    Radius=800
}
