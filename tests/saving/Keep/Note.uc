// A plain object, of which a Keeper makes chains and cycles.
class Note extends Object;

var string Text;
var Note Next;

delegate OnRead(string By);

function Read(string By)
{
    Log(Name @ Text @ "read by" @ By);
}
