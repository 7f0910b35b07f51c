class Keeper extends Actor;

struct Entry
{
    var private int Debit;
    var protected int Credit;
};

delegate OnPress();

private function Pressed() { Log("pressed"); }
