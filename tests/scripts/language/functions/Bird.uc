class Bird extends Animal;

static function string Cry() { return "tweet"; }
function string Line() { return "bird" @ Super.Line(); }
function Train(int Tricks) { Tricks = 2; }

defaultproperties
{
    Legs=2
}
