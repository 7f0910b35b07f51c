class Parent extends Actor;

struct Inner { var int Y, Z; };
struct Record { var int X, T[2]; var Inner In; var array<int> L; var string S; var name N; };

var array<int> Grown, Replaced, Emptied;
var array<Inner> Pairs;
var Record R;
var int Zeroed;

defaultproperties
{
    Grown=(1,2)
    Replaced=(1,2,3)
    Emptied=(1)
    Pairs(0)=(Y=1,Z=2)
    R=(X=1,T(0)=2,In=(Y=3,Z=4),L=(9))
    Zeroed=5
}
