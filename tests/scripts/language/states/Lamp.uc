class Lamp extends Object;

state Lit
{
    function BeginState() { Log("lit"); }
Begin:
    Log("never");
}
