class WakingKeepsListOrder extends Actor;

function PostBeginPlay()
{
    Spawn(class'Sleeper');
    Spawn(class'Waker').SetTimer(1, false);
    Spawn(class'Sleeper');  // expect at 1.00: Sleeper1
                            // expect at 1.02: Sleeper0
}
