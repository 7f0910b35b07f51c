class CastsFromString extends Actor;

function PostBeginPlay()
{
    Log(int("  -12x") @ int("+3.9") @ int("x1") @ int("") @ int("0x10"));  // expect: -12 3 0 0 0
    Log(int("4294967298") @ byte("-1") @ byte("300"));                  // expect: 2 255 44
    Log(float("-2.5e2x") @ float(" .5") @ float("1e") @ float("nan"));  // expect: -250.00 0.50 1.00 0.00
    Log(bool("tRuE") @ bool("2") @ bool("0.9") @ bool("yes"));          // expect: True True False False
    Log(vector("1.5, -2") @ vector("") @ rotator("1,2.9,3,4"));         // expect: 1.50,-2.00,0.00 0.00,0.00,0.00 1,2,3
}
