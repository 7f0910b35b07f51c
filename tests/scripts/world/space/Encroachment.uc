class Encroachment extends Actor;

function PostBeginPlay()
{
    local Block B;

    Spawn(class'Block');
    B = Spawn(class'Block',,, vect(100,0,0));
    B.bRefuses = true;
    B.SetLocation(vect(5,0,0));                  // expect: Block1 encroaches on Block0
    Log(B.Location.X);                           // expect: 100.00
    B.bRefuses = false;
    B.SetLocation(vect(5,0,0));                  // expect: Block1 encroaches on Block0
                                                 // expect: Block0 is encroached by Block1
    Log(B.Move(vect(-100,0,0)) @ B.Location.X);  // expect: True -95.00
    class'Block'.default.bRefuses = true;
    B = Spawn(class'Block');                     // expect: Block2 encroaches on Block0
    Log(B);                                      // expect: None
}
