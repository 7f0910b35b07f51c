class FirstState extends Base;

function PostBeginPlay()
{
    local Lamp Lamp;

    Lamp = new class'Lamp';
    Lamp.GotoState('Lit');     // expect: lit
    Log(Lamp.GetStateName());  // expect: Lit
    GotoState('Deaf');
}

auto state Passed {}

state Chosen
{
Begin:
    Log(GetStateName());  // expect at 0.02: Chosen
    GotoState('Auto');
}

function BeginState() { if (IsInState('Passed')) Log("auto"); }  // expect at 0.02: auto

defaultproperties
{
    InitialState=Chosen
}
