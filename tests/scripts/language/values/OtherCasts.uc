class OtherCasts extends Actor;

function PostBeginPlay()
{
    local Object O;
    local Plane P;
    local vector V;

    Log(int(true) @ float(true) @ byte(false));                          // expect: 1 1.00 0
    Log(bool(256) @ bool(0.1) @ bool(-0.0) @ bool(Self) @ bool(Owner));  // expect: True True False True False
    Log(bool('') @ bool('A') @ bool(V) @ bool(rot(0,0,65536)));          // expect: False True False True
    Log(vector(rot(0,16384,99)) @ rotator(vect(1,0,1)));                 // expect: 0.00,1.00,0.00 8192,0,0
    Log(rotator(vect(0,-1,0)).Yaw @ rotator(vect(2,1,0)).Yaw);           // expect: -16384 4836
    O = Self;
    Log(Pawn(O) @ Actor(O) == Self @ class(O));                          // expect: None True None
    O = class'Pawn';
    Log(class<Actor>(O) @ class<Pawn>(O) @ class<Info>(O) @ Actor(O));   // expect: Engine.Pawn Engine.Pawn None None
    P.X = 1; P.W = 4;
    V = P;
    Log(V @ P + V);                                                      // expect: 1.00,0.00,0.00 2.00,0.00,0.00
}
