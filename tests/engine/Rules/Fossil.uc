// Turns to stone in its second `Timer`. This game does not declare `bStatic` as a constant.
class Fossil extends Actor;

var int Beats;

function PostBeginPlay()
{
    SetTimer(0.2, true);
}

function Timer()
{
    Beats++;
    bStatic = Beats == 2;
}
