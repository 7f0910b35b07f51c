// A statement may be left out before `}`. The condition is still evaluated.
class LeftOut extends Actor;

var int Asked;

function bool Ask() { return ++Asked < 5; }

event PostBeginPlay()
{
    local Actor Each;
    local int I;

    { if (Ask()) }
    { if (!Ask()) Log("never"); else }
    { if (True) while (Ask()) }
    { for (I = 0; I < 3; I++) }
    { foreach AllActors(class'Actor', Each) }
    Log(Asked @ I); // expect: 5 3
}
