class Dispatch extends Base;

function string Who() { return "Dispatch"; }
function string Other() { return "Dispatch"; }

state Lower
{
    function string Who() { return "Lower" @ Super.Who() @ Global.Who() @ Super(Base).Who(); }
    function string Other() { return "Lower" @ Super.Other(); }
}

state Own
{
    function string OnlyHere() { return "here"; }
    function string Who() { GotoState(''); return "[" $ OnlyHere() $ "]" @ Who(); }
}

state UnderOwn extends Own
{
    function string Other() { return "UnderOwn" @ Super.Other() @ OnlyHere(); }
}

state StillDeaf extends Deaf {}

function PostBeginPlay()
{
    Log(GetStateName() @ IsInState('Dispatch') @ IsInState(''));   // expect: Dispatch False False
    GotoState('Lower');
    Log(Who() @ Other());                                          // expect: Lower Base.Lower Dispatch Base.Lower Lower Base
    GotoState('Upper');
    Log(Who() @ Other());                                          // expect: Base.Lower Base.Upper Base
    Log(GetStateName() @ IsInState('Lower') @ IsInState('Deaf'));  // expect: Upper True False
    GotoState('UnderOwn');
    Log(Other());                                                  // expect: UnderOwn Dispatch here
    Log(Who());                                                    // expect: [] Dispatch
    GotoState('StillDeaf');
    Log("[" $ Who() $ "]");                                        // expect: []
}
