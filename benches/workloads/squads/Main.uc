// Small accessors through other objects, and out parameters: two squads trade blows.
class Main extends Actor;

var array<Soldier> Soldiers;
var Team Teams[2];
var int Round, Checksum;

function Muster()
{
    local int I;

    for (I = 0; I < 2; I++)
    {
        Teams[I] = new class'Team';
        Teams[I].Index = I;
    }
    for (I = 0; I < 32; I++)
    {
        Soldiers[I] = new class'Soldier';
        Soldiers[I].Team = Teams[I & 1];
        Soldiers[I].Power = 5 + I;
        Soldiers[I].Respawn();
    }
}

function Soldier WeakestEnemy(Soldier Attacker, out int Lowest)
{
    local int I;
    local Soldier Other, Weakest;

    Lowest = 1000;
    for (I = 0; I < Soldiers.Length; I++)
    {
        Other = Soldiers[I];
        if (Other.IsAlive() && Attacker.IsEnemyOf(Other) && Other.GetHealth() < Lowest)
        {
            Lowest = Other.GetHealth();
            Weakest = Other;
        }
    }
    return Weakest;
}

function PlayRound()
{
    local int Turn, Damage, Absorbed, Lowest;
    local Soldier Attacker, Victim;

    for (Turn = 0; Turn < 1024; Turn++)
    {
        Attacker = Soldiers[Turn & 31];
        Victim = WeakestEnemy(Attacker, Lowest);
        Damage = Attacker.GetPower();
        Victim.Absorb(Damage, Absorbed);
        Victim.Health -= Damage;
        if (!Victim.IsAlive())
        {
            Attacker.GetTeam().AddScore(1);
            Victim.Respawn();
        }
        Checksum = (Checksum * 31 + Lowest + Absorbed + Teams[0].Score) & 0xFFFFFF;
    }
}

auto state Working
{
Begin:
    Muster();
    for (Round = 0; Round < 150; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
