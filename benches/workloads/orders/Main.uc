// A large switch: a soldier obeys a long list of orders.
class Main extends Actor;

enum EOrder
{
    ORDER_North, ORDER_South, ORDER_East, ORDER_West, ORDER_Run, ORDER_Walk,
    ORDER_Crawl, ORDER_Halt, ORDER_Fire, ORDER_Burst, ORDER_Reload, ORDER_Share,
    ORDER_Heal, ORDER_Charge, ORDER_Rest, ORDER_Retreat, ORDER_Rally, ORDER_Home,
    ORDER_Line, ORDER_Flank, ORDER_Mirror, ORDER_Loot, ORDER_Pay, ORDER_Bank
};

var array<EOrder> Orders;
var int X, Y, Speed, Ammo, Health, Morale, Gold;
var int Round, Seed, Checksum;

function int Roll(int Mask)
{
    Seed = (Seed * 1101 + 12345) & 0xFFFFF;
    return (Seed >> 8) & Mask;
}

function Plan()
{
    while (Orders.Length < 40000)
        Orders[Orders.Length] = EOrder(Roll(4095) % 24);
}

function Obey(EOrder Order)
{
    switch (Order)
    {
        case ORDER_North: Y += Speed; break;
        case ORDER_South: Y -= Speed; break;
        case ORDER_East: X += Speed; break;
        case ORDER_West: X -= Speed; break;
        case ORDER_Run: Speed = 4; break;
        case ORDER_Walk: Speed = 2; break;
        case ORDER_Crawl: Speed = 1; break;
        case ORDER_Halt: Speed = 0; break;
        case ORDER_Fire: Ammo = Max(Ammo - 1, 0); break;
        case ORDER_Burst: Ammo = Max(Ammo - 3, 0); break;
        case ORDER_Reload: Ammo = 30; break;
        case ORDER_Share: Ammo /= 2; break;
        case ORDER_Heal: Health = Min(Health + 25, 100); break;
        case ORDER_Charge: Health = Max(Health - 20, 1); break;
        case ORDER_Rest: Morale++; break;
        case ORDER_Retreat: Morale--; break;
        case ORDER_Rally: Morale = Abs(X) / 8; break;
        case ORDER_Home: X = 0; break;
        case ORDER_Line: Y = 0; break;
        case ORDER_Flank: X = -X; break;
        case ORDER_Mirror: Y = -Y; break;
        case ORDER_Loot: Gold += Ammo; break;
        case ORDER_Pay: Gold = Max(Gold - 50, 0); break;
        case ORDER_Bank: Gold = 0; break;
    }
}

function PlayRound()
{
    local int I;

    for (I = 0; I < Orders.Length; I++)
    {
        Obey(Orders[I]);
        Checksum = (Checksum + X + Y + Health + Morale + Gold) & 0xFFFFFF;
    }
}

auto state Working
{
Begin:
    Plan();
    for (Round = 0; Round < 200; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
