class Literals extends Actor;

const Limit = -3;
const Spot = vect(1,-2,+3);
const Kind = class'Actor';

function PostBeginPlay()
{
    /* Comments /* nest */ here. */
    Log(0x1F @ 0xFFFFFFFF @ 010 @ 4294967297);                        // expect: 31 -1 10 1
    Log(1. @ 1.5f @ 1.f @ 0.25.f @ 0.0.5 @ .5 @ 1.0e3);               // expect: 1.00 1.50 1.00 0.25 0.00 0.50 1000.00
    Log("\"\\\n");                                                    // expect: "\n
    Log('Bip01 Head' @ '' @ '' == 'None' @ 'IDLE' == 'idle');         // expect: Bip01 Head None True True
    Log('postbeginplay');                                             // expect: PostBeginPlay
    Log(Sound'Pkg-2.Group.9lives' @ Sound'Pkg-2.Group.9lives'.Name);  // expect: Pkg-2.Group.9lives 9lives
    Log(Limit @ Self.Limit @ Spot @ Kind);                            // expect: -3 -3 1.00,-2.00,3.00 Engine.Actor
    Log(MaxInt @ Pi);                                                 // expect: 2147483647 3.14
}
