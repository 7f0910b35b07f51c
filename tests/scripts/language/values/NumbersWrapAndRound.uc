class NumbersWrapAndRound extends Actor;

function PostBeginPlay()
{
    local int I;
    local byte B;
    local float F, Zero;

    I = MaxInt;
    Log(I + 1 @ I * 2 @ (I + 1) / -1 @ -(I + 1));                  // expect: -2147483648 -2 -2147483648 -2147483648
    B = 255;
    Log(B + B @ ++B @ --B @ (B += 3) @ (B -= 4) @ (B *= 2));       // expect: 510 0 255 2 254 252
    F = 16777216;
    Log(F + 1 + 1 @ float(16777217));                              // expect: 16777216.00 16777216.00
    Log(int(-2.9) @ int(F * F) @ int(-F * F) @ int(Zero / Zero));  // expect: -2 2147483647 -2147483648 0
    Log(byte(-1) @ byte(257.9) @ byte(F * F) @ EAxis(258));        // expect: 255 1 255 2
    Log(-7 / 2 @ -7 % 4 @ 7 % -4 @ 2 * 7 % 4);                     // expect: -3 -3.00 3.00 2.00
    Log(1 << 33 @ -8 >> 1 @ -8 >>> 28 @ 1 << -1 @ ~5);             // expect: 2 -4 15 -2147483648 -6
    Log(1 / Zero @ -1 / Zero @ Zero / Zero @ 1 % Zero);            // expect: inf -inf nan nan
    F = Zero / Zero;
    Log(F == F @ F != F @ F < 1 @ F >= 1 @ !(F > 1) @ bool(F));    // expect: False True False False True True
    I = 7;
    I /= 0;                                                        // expect warn: Divide by zero
    B /= 0;                                                        // expect warn: Divide by zero
    I += 5 / I;                                                    // expect warn: Divide by zero
    Log(I @ B);                                                    // expect: 0 0
}
