class Soldier extends Object;

var Team Team;
var int Health, Armor, Power;

function Team GetTeam() { return Team; }
function int GetHealth() { return Health; }
function int GetPower() { return Power; }
function bool IsAlive() { return Health > 0; }

function bool IsEnemyOf(Soldier Other)
{
    return Other.GetTeam().GetIndex() != Team.GetIndex();
}

function Absorb(out int Damage, out int Absorbed)
{
    Absorbed = Min(Armor, Damage >> 1);
    Armor -= Absorbed;
    Damage -= Absorbed;
}

function Respawn()
{
    Health = 100;
    Armor = 50;
}
