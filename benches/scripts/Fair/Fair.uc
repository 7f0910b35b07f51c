// Sets up a number of lamps.
class Fair extends Info;

var() int Lamps;

event PostBeginPlay()
{
    local int I;

    for (I = 0; I < Lamps; I++)
        Spawn(class'Lamp');
}
