// Iterators: each ship looks through the level's actors for the nearest enemy.
class Main extends Actor;

var int Round, Seed, Checksum;

function int Roll(int Mask)
{
    Seed = (Seed * 1101 + 12345) & 0xFFFFF;
    return (Seed >> 8) & Mask;
}

function Launch()
{
    local int I;
    local Ship Ship;

    for (I = 0; I < 160; I++)
    {
        Spawn(class'Buoy');
        Ship = Spawn(class'Ship');
        Ship.Fleet = I & 3;
        Ship.X = Roll(4095);
        Ship.Y = Roll(4095);
    }
}

// The result does not depend on the order in which ships are found.
function int NearestEnemy(Ship Seeker)
{
    local Ship Other;
    local int DX, DY, Nearest;

    Nearest = 100000000;
    foreach DynamicActors(class'Ship', Other)
    {
        if (Other.Fleet == Seeker.Fleet)
            continue;
        DX = Other.X - Seeker.X;
        DY = Other.Y - Seeker.Y;
        Nearest = Min(Nearest, DX * DX + DY * DY);
    }
    return Nearest;
}

function PlayRound()
{
    local Ship Ship;

    foreach DynamicActors(class'Ship', Ship)
        Checksum = (Checksum + NearestEnemy(Ship)) & 0xFFFFFF;
    foreach DynamicActors(class'Ship', Ship)
        Ship.X = (Ship.X + 1 + Ship.Fleet) & 4095;
}

auto state Working
{
Begin:
    Launch();
    for (Round = 0; Round < 300; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
