class FinishAnimWaitsForTheChannel extends Actor;

var bool bRestarts;

auto state Playing
{
Begin:
    LoopAnim('Walk', 1, 0.5);
    Sleep(0.2);
    LoopAnim('Walk', 2);
    FinishAnim();
    Log("the tween kept its length");  // expect at 1.02: the tween kept its length
    PlayAnim('Wave');
    SetTimer(0.5, false);
    FinishAnim();
    Log("the replacement ended");      // expect at 2.52: the replacement ended
    bRestarts = true;
    LoopAnim('Walk');
    FinishAnim();
    Log(IsAnimating());                // expect at 3.52: True
}

function Timer() { PlayAnim('Bow'); }
function AnimEnd(int Channel) { if (bRestarts) PlayAnim('Bow'); }
