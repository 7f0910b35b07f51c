// A grid and a queue: breadth-first searches of a map whose walls change.
class Main extends Actor;

const SIDE = 64;

struct Cell
{
    var int X, Y;
};

var array<byte> Walls;
var array<int> Steps;
var array<Cell> Queue;
var int Round, Seed, Checksum;

function int Roll(int Mask)
{
    Seed = (Seed * 1101 + 12345) & 0xFFFFF;
    return (Seed >> 8) & Mask;
}

function bool IsOpen(int X, int Y)
{
    return X >= 0 && X < SIDE && Y >= 0 && Y < SIDE && Walls[Y * SIDE + X] == 0;
}

function Visit(int X, int Y, int Distance)
{
    local Cell Next;

    if (!IsOpen(X, Y) || Steps[Y * SIDE + X] >= 0)
        return;
    Steps[Y * SIDE + X] = Distance;
    Next.X = X;
    Next.Y = Y;
    Queue[Queue.Length] = Next;
}

function int Flood(int X, int Y)
{
    local int I, Distance, Total;
    local Cell Here;

    for (I = 0; I < SIDE * SIDE; I++)
        Steps[I] = -1;
    Queue.Length = 0;
    Visit(X, Y, 0);
    for (I = 0; I < Queue.Length; I++)
    {
        Here = Queue[I];
        Distance = Steps[Here.Y * SIDE + Here.X] + 1;
        Total += Distance;
        Visit(Here.X + 1, Here.Y, Distance);
        Visit(Here.X - 1, Here.Y, Distance);
        Visit(Here.X, Here.Y + 1, Distance);
        Visit(Here.X, Here.Y - 1, Distance);
    }
    return Total;
}

function PlayRound()
{
    local int I;

    for (I = 0; I < SIDE * SIDE; I++)
        Walls[I] = byte(Roll(3) == 0);
    for (I = 0; I < 8; I++)
        Checksum = (Checksum * 31 + Flood(8 * I, 32)) & 0xFFFFFF;
}

auto state Working
{
Begin:
    for (Round = 0; Round < 120; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
