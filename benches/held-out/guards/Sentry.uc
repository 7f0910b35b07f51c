// Answers a noise in a way that depends on its state.
class Sentry extends Actor;

var int Alarm, Patience, Shots, Laps;

function Hear(int Loudness);

auto state Patrolling
{
    function Hear(int Loudness)
    {
        Laps++;
        if (Loudness > 10)
            GotoState('Searching');
    }
}

state Searching
{
    event BeginState() { Patience = 3; }

    function Hear(int Loudness)
    {
        Patience--;
        if (Loudness > 11)
            GotoState('Attacking');
        else if (Patience == 0)
            GotoState('Patrolling');
    }
}

state Attacking
{
    event BeginState() { Alarm++; }
    event EndState() { Laps = 0; }

    function Hear(int Loudness)
    {
        Shots += Loudness;
        if (Loudness < 5)
            GotoState('Searching');
    }
}
