class Button extends Object
    instanced;

var int Size;

delegate string OnClick() { return "unbound"; }
delegate string OnDraw() { return "unbound"; }

function string Draw() { return "size" @ Size; }

defaultproperties
{
    OnDraw=Draw
}
