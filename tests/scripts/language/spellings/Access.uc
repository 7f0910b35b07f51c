// Access is not checked for a struct's members, nor for the function that a delegate is given.
class Access extends Keeper;

event PostBeginPlay()
{
    local Entry Line;

    Line.Debit = 3;
    Log(Line.Debit @ Line.Credit); // expect: 3 0
    OnPress = Pressed;
    OnPress(); // expect: pressed
}
