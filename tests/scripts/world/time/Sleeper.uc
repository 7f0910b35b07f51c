class Sleeper extends Actor;

state Awake
{
Begin:
    Log(Name);
}
