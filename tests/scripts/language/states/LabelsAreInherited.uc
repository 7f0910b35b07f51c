class LabelsAreInherited extends Base;

auto state Lower
{
    // expect at 0.02: Base.Lower begins
Next:
    Log("overridden");    // expect at 0.02: overridden
    SetTimer(1, false);
    goto 'Nowhere';       // expect warn: Label 'Nowhere' not found
Quiet:
    Log(GetStateName());  // expect at 1.04: Lower
    goto '';
    Log("never");
}

function Timer() { GotoState(, 'Quiet'); }
