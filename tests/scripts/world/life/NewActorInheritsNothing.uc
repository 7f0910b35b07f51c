// Actors come and go through many collections. None sees anything of one that has gone before it.
class NewActorInheritsNothing extends Actor;

var Spark Latest, Gone, Kept;
var int Made, Faults;

function Tick(float DeltaTime)
{
    local int I;

    for (I = 0; I < 100; I++)
    {
        if (Latest != None && Latest != Kept)
        {
            Gone = Latest;
            Latest.Destroy();
        }
        Latest = Spawn(class'Spark');
        if (Latest.Label != "new" || Latest.Trail.Length != 1 || Gone != None)
            Faults++;
        Latest.Label = "number" @ ++Made;
        Latest.Trail[1] = Made;
        if (Made == 250)
            Kept = Latest;
    }
    if (Made == 5000)
    {
        Log(Faults @ Kept.Label @ Kept.Trail[1]);  // expect: 0 number 250 250
        Disable('Tick');
    }
}
