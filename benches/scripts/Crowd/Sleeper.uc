class Sleeper extends Actor;

auto state Asleep
{
Begin:
    Sleep(100000 + Rand(100000));
}
