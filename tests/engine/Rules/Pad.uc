// Asks to be told when the physics of what touches it is done.
class Pad extends Target;

var int Calls;
var float SeenAt;
var bool bLinksBack;    // makes a cycle of the list, as UT2004's land mine does

event Touch(Actor Other)
{
    if (Pad(Other) != None)
        return;
    PendingTouch = Other.PendingTouch;
    Other.PendingTouch = self;
    if (bLinksBack)
        PendingTouch = Other;
}

event PostTouch(Actor Other)
{
    Calls++;
    SeenAt = Other.Location.X;
}
