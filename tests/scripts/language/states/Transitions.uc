class Transitions extends Actor;

var name Detour;

state A
{
    function BeginState() { Log("begin" @ GetStateName()); }
    function EndState() { Log("end" @ GetStateName()); if (Detour != '') GotoState(Detour); }
}

state B extends A {}
state C extends A {}

state Bouncing extends A
{
    function BeginState() { GotoState('B'); Log("bounced"); }
Begin:
    Log("never");
}

function BeginState() { Log("never"); }
function EndState() { Log("never"); }

function PostBeginPlay()
{
    GotoState('A');         // expect state: A
                            // expect: begin A
    GotoState('A');
    GotoState();
    GotoState('Bouncing');  // expect: end A
                            // expect state: Bouncing
                            // expect: end Bouncing
                            // expect state: B
                            // expect: begin B
                            // expect: bounced
    Detour = 'C';
    GotoState('A');         // expect: end B
                            // expect state: C
                            // expect: begin C
    Detour = '';
    GotoState('Missing');   // expect warn: State 'Missing' not found
                            // expect: end C
                            // expect state: None
    GotoState('None');
}
