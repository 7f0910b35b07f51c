class PropertyText extends Actor;

var string Text;
var float Real;
var bool bFlag;
var array<name> Names;
var class<Actor> Kind;
var Actor Friend;

function PostBeginPlay()
{
    Log(SetPropertyText("TEXT", " \"as is\"") @ Text @ GetPropertyText("text"));  // expect: True  "as is"  "as is"
    SetPropertyText("Real", "1.5f");
    SetPropertyText("bFlag", "true");
    SetPropertyText("Names", "(Up,Down)");
    SetPropertyText("Kind", "Engine.Pawn");
    SetPropertyText("Friend", string(Self));
    Log(GetPropertyText("Real") @ bFlag @ Names[1] @ Kind @ Friend == Self);  // expect: 1.50 True Down Engine.Pawn True
    Velocity.Y = 2;
    SetPropertyText("Velocity", "(X=1)");
    Log(GetPropertyText("Velocity") @ GetPropertyText("Role"));  // expect: (X=1.00,Y=2.00,Z=0.00) ROLE_Authority
    Log(SetPropertyText("Location", "(X=1)") @ SetPropertyText("Nothing", "1") @ GetPropertyText("Name"));  // expect: False False PropertyText0
    SetPropertyText("LifeSpan", "0.5");                          // expect destroy at 0.5: PropertyText
}
