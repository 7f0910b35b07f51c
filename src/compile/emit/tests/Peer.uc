// What generated programs reach through a reference that may be `None`.
class Peer extends Base;

var int Count, Slots[3];
var array<int> Items;
var Rec Part;
var Peer Link;

function int Counted() { return Count; }
function int Add(int More) { Count += More; Items[Count & 3] = More; return Count; }
final function int Fetch(out int X) { X = Count++; return X; }

function string Text()
{
    return Count @ Slots[0] @ Slots[1] @ Slots[2] @ IntsText(Items) @ RecText(Part)
        @ (Link == None);
}
