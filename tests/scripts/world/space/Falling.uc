class Falling extends Actor;

var Block Faller;

auto state Watching
{
Begin:
    Spawn(class'Block',,, vect(0,0,-500));
    Faller = Spawn(class'Block');
    Faller.SetPhysics(PHYS_Falling);
    Sleep(0.52);
    Log(Faller.Velocity.Z @ Faller.Location.Z);  // expect: -475.00 -118.75
    Sleep(1);                                    // expect at 1.04: Block0 bumps Block1
                                                 // expect: Block1 bumps Block0
                                                 // expect: landed 0.00,0.00,1.00 0.00,0.00,0.00 0
    Faller.bBounce = true;
    Faller.SetPhysics(PHYS_Falling);             // expect: Block0 bumps Block1
                                                 // expect: Block1 bumps Block0
                                                 // expect: Block1 hits 0.00,0.00,1.00 Block0
    Sleep(1);
    SetPhysics(PHYS_Falling);
    Sleep(4);
    Log(Velocity.Z);                             // expect: -2500.00
                                                 // expect destroy: Falling
}
