class Animal extends Object;

var int Legs;
var array<int> Marks;

static function string Cry() { return "..."; }
static function string Describe() { return Cry() @ static.Cry() @ default.Legs; }
function string Line() { return "animal"; }
function Train(out int Tricks) { Tricks = 1; }

defaultproperties
{
    Legs=4
    Marks=(1,2)
}
