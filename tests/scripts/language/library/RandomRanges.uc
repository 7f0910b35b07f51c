class RandomRanges extends Actor;

function PostBeginPlay()
{
    local int I, Seen, Rolls;
    local float F;
    local rotator R;

    for (I = 0; I < 1000; I++)
    {
        Seen = Seen | 1 << Rand(3);
        F = FRand();
        assert(F >= 0 && F < 1 && Abs(RandRange(4, 6) - 5) <= 1 && VSize(VRand()) ~= 1);
        R = RotRand();
        assert(R.Roll == 0 && (R.Pitch | R.Yaw) >>> 16 == 0);
        Rolls += RotRand(true).Roll;
    }
    Log(Seen @ Rolls > 0 @ Rand(0) @ Rand(-5));  // expect: 7 True 0 0
}
