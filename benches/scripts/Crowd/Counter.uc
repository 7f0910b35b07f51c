// Changes in every tick.
class Counter extends Prop;

event Tick(float DeltaTime)
{
    Count++;
}
