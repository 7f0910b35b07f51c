class DestroyChain extends Actor;

var int Kept;
var Actor Me;

function Destroyed() { Log("Destroyed" @ Destroy() @ bDeleteMe); }
function Timer() { Log("never"); }

function Perish()
{
    SetOwner(Spawn(class'Parent'));                   // expect: Parent0 gained DestroyChain0
    Owner.SetCollision(true);
    SetCollision(true);
    SetLocation(Location);
    SetTimer(0.1, true);
    Me = Self;
    Kept = 3;
    Destroy();                                        // expect: EndState
                                                      // expect: Destroyed True False
                                                      // expect: Parent0 untouched DestroyChain0
                                                      // expect: Parent0 lost DestroyChain0
                                                      // expect destroy: DestroyChain
    Log(Me @ bDeleteMe @ ++Kept @ Destroy() @ Name);  // expect: None True 4 True DestroyChain0
}

auto state Living
{
    function EndState() { Log("EndState"); }
Begin:
    Perish();
    Log("never");
}
