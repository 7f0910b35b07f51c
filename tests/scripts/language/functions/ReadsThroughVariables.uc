// Each of these reads is one fused op, which must give way when there is no such object.
class ReadsThroughVariables extends Actor;

var Object Anything;
var ReadsThroughVariables Other;
var float Depth;

function float Direct() { return Other.Depth; }
function float ThroughCast() { return ReadsThroughVariables(Anything).Depth; }

function PostBeginPlay()
{
    Depth = -2.5;
    Other = Self;
    Anything = Self;
    Log(Direct() @ ThroughCast() @ Abs(Depth) @ Abs(3));  // expect: -2.50 -2.50 2.50 3.00
    Other = None;
    Anything = Level;
    Direct();                                             // expect warn: Accessed None 'Other'
    ThroughCast();                                        // expect warn: Accessed None 'Anything'
}
