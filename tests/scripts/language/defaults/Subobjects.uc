class Subobjects extends Actor;

var Button Left, Right;
var array<Button> Row;
var Panel Panel;
var Shared Common;

function string Clicked() { return "clicked" @ Name; }

function PostBeginPlay()
{
    local Subobjects Twin;

    if (Owner != None)
        return;
    Twin = Spawn(Class, Self);
    Log(Common == Twin.Common @ Common @ Common.Size);             // expect: True defaults.Subobjects.Theme 4
    Left.Size++;
    Log(Left.Size @ Right.Size @ Row[0].Size @ Twin.Left.Size @ default.Left.Size);  // expect: 4 3 3 3 3
    Log(Left.OnClick() @ Twin.Row[0].OnClick());                   // expect: clicked Subobjects0 clicked Subobjects1
    Log(Left.OnDraw() @ Right.OnDraw());                           // expect: size 4 size 3
    Log(Panel.Close == Twin.Panel.Close @ Panel.Close.OnClick());  // expect: False closed Options
}

defaultproperties
{
    Begin Object Class=Shared Name=Theme
        Size=4
    End Object
    Common=Shared'Theme'
    Begin Object Class=Button Name=Ok
        Size=3
        OnClick=Subobjects.Clicked
    End Object
    Left=Ok
    Right=Button'defaults.Subobjects.Ok'
    Row(0)=Ok
    Begin Object Class=Panel Name=Settings
        Title="Options"
    End Object
    Panel=Settings
}
