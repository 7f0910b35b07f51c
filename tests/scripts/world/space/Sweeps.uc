class Sweeps extends Actor;

function PostBeginPlay()
{
    local Block Mover;
    local vector Where, Normal;

    Spawn(class'Ball',,, vect(950,0,0)).SetCollisionSize(25, 10);
    Spawn(class'Ball',,, vect(500,0,0));
    Spawn(class'Block',,, vect(1000,0,0));
    Log(Trace(Where, Normal, vect(2000,0,0),, true).Name @ Where @ Normal);  // expect: Block0 990.00,0.00,0.00 -1.00,0.00,0.00
    Log(Trace(Where, Normal, vect(2000,0,0)) @ FastTrace(vect(2000,0,0)));  // expect: None True
    Mover = Spawn(class'Block');
    Mover.Move(vect(2000,0,0));                               // expect: Block0 bumps Block1
                                                              // expect: Block1 bumps Block0
                                                              // expect: Block1 touches Ball1
                                                              // expect: Ball1 touches Block1
                                                              // expect: Block1 touches Ball0
                                                              // expect: Ball0 touches Block1
                                                              // expect: Block1 leaves Ball1
                                                              // expect: Ball1 leaves Block1
    Log(Mover.Location.X >= 979 && Mover.Location.X <= 980);  // expect: True
}
