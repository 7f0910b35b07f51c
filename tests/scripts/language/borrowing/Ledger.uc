// Lends its functions to `Borrower`, whose variables and functions lie where these do.
class Ledger extends Actor;

var int Total;
var array<int> Entries;

delegate OnChange() { Log("unbound"); }

function int Virtual() { return 1; }
final function int Twice(int N) { return N * 2; }
final function int Peek() { return Total; }

function string Shared() { return Tag @ Twice(4) @ Class.Name @ (Self == Self); }
function int Read() { return Total; }
function Write() { Total = 9; Entries[0] = 9; }
function int CallVirtual() { return Virtual(); }
function int CallGlobal() { return Global.Virtual(); }
function int CallFinal() { return Peek(); }
function CallDelegate() { OnChange(); }
function CallInherited() { Trigger(Self, None); }
function bool Escapes() { local Ledger Copy; Copy = Self; return Copy != None; }
static function int ReadDefault() { return default.Total; }
function int ReadThroughClass() { return Class.default.Total; }
function int InState() { return 0; }

state Busy
{
    function int OnlyHere() { return 3; }
    function int InState() { return OnlyHere(); }
}

defaultproperties
{
    Total=5
}
