// Declarations may follow `defaultproperties`, and other text there is skipped.
class AfterDefaults extends Actor;

struct Link
{
    var int Value;
    var Link Next;
};

var Link First;

defaultproperties
{
    First=(Value=2)
    Later=3
}x
Don't mind this.
# Nor this.
Event=Open }

var int Later;

event PostBeginPlay()
{
    local Link Copy;

    Copy = First;
    Log(Copy.Value @ Later @ (Copy == First)); // expect: 2 3 True
}
