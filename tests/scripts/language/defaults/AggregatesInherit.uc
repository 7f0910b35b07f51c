class AggregatesInherit extends Parent;

var int Fixed[3];

function PostBeginPlay()
{
    Log(GetPropertyText("Grown") @ GetPropertyText("Replaced") @ Emptied.Length);  // expect: (1,2,0,4) (0,7) 0
    Log(GetPropertyText("Pairs") @ GetPropertyText("Fixed") @ Zeroed);  // expect: ((Y=1,Z=5)) (1,0,3) 0
    Log(GetPropertyText("R"));                                          // expect: (X=1,T[0]=2,T[1]=6,In=(Y=7,Z=4),L=(4,5),S="a,b)",N=Idle)
    Log(class'Parent'.default.Grown.Length @ class'Parent'.default.Pairs[0].Z);  // expect: 2 2
}

defaultproperties
{
    Grown[ 3]=4
    Replaced=(,7)
    Emptied=()
    Pairs(0)=(Z=5)
    R=( In = (Y=7), T[1]=6, L=(4,5), S="a,b)", N="Idle" )
    Zeroed=
    Fixed=1
    Fixed(2)=3
    Fixed(3)=4
}
