class Dancer extends Actor;

function AnimEnd(int Channel) { Log("end" @ Channel @ IsAnimating(Channel)); }

function Describe()
{
    local name Sequence;
    local float Played, Rate;

    GetAnimParams(0, Sequence, Played, Rate);
    Log(Sequence @ Played @ Rate);
}

state Finishing
{
Begin:
    FinishAnim();
    Log("finished");
}
