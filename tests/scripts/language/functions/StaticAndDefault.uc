class StaticAndDefault extends Actor;

function PostBeginPlay()
{
    local class<Animal> Kind;
    local Animal Old, Young;
    local int Tricks;

    Kind = class'Crow';
    Old = new class'Bird';
    Log(Kind.static.Describe() @ Old.Describe());  // expect: tweet! tweet! 2 tweet tweet 2
    Old.default.Legs = 3;
    class'Bird'.default.Marks[0] = 7;
    Young = new class'Bird';
    Young.Marks[1] = 8;
    Log(Old.Legs @ Young.Legs @ Kind.default.Legs @ class'Animal'.default.Legs);  // expect: 2 3 2 4
    Log(Old.Marks[0] @ Young.Marks[0] @ Young.default.Marks[1] @ Kind.default.Marks[0]);  // expect: 1 7 2 1
    Young = new Kind;
    Log(Old.Line() @ Young.Line());                // expect: bird animal crow animal
    Old.Train(Tricks);
    Log(Tricks);                                   // expect: 2
    Tricks = 0;
    Bird(Old).Train(Tricks);
    Log(Tricks);                                   // expect: 0
}
