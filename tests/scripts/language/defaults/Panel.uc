class Panel extends Object
    instanced;

var Button Close;
var string Title;

function string Closed() { return "closed" @ Title; }

defaultproperties
{
    Begin Object Class=Button Name=Cross
        OnClick=Closed
    End Object
    Close=Cross
}
