class Busy extends Actor;

var int Ticks;

event Tick(float DeltaTime)
{
    Ticks++;
}
