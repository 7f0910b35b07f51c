class DisabledProbes extends Actor;

function Trigger(Actor Other, Pawn EventInstigator) { Log("triggered"); }
function Plain() { Log("plain"); }
function Tick(float DeltaTime) { Log("tick"); Disable('Tick'); }

auto state First
{
Begin:
    // expect at 0.02: tick
    Disable('Trigger');
    Disable('Plain');
    Trigger(None, None);
    Plain();              // expect: plain
    Enable('Trigger');
    Trigger(None, None);  // expect: triggered
    Disable('Trigger');
    GotoState(, 'Same');
Same:
    Trigger(None, None);
    Sleep(1);
    GotoState('Second');
}

state Second
{
Begin:
    Trigger(None, None);  // expect at 1.02: triggered
                          // expect at 1.04: tick
}
