class Pocket extends Object within NewAndWithin;

var int Shared;

function Created() { Log("created" @ Name @ Shared); }
function Spend() { Coins -= Price() + Shared + Outer.Shared; }

defaultproperties
{
    Shared=1
}
