// State changes: 200 sentries hear noises, and patrol, search or attack.
class Main extends Actor;

var array<Sentry> Sentries;
var int Round, Seed, Checksum;

function int Roll(int Mask)
{
    Seed = (Seed * 1101 + 12345) & 0xFFFFF;
    return (Seed >> 8) & Mask;
}

function Post()
{
    while (Sentries.Length < 200)
        Sentries[Sentries.Length] = Spawn(class'Sentry');
}

function PlayRound()
{
    local int Noise, I;
    local Sentry Sentry;

    for (Noise = 0; Noise < 100; Noise++)
        for (I = 0; I < Sentries.Length; I++)
            Sentries[I].Hear(Roll(15));
    for (I = 0; I < Sentries.Length; I++)
    {
        Sentry = Sentries[I];
        Checksum = (Checksum * 31 + Sentry.Alarm + Sentry.Shots + Sentry.Laps) & 0xFFFFFF;
    }
}

auto state Working
{
Begin:
    Post();
    for (Round = 0; Round < 200; Round++)
    {
        PlayRound();
        Sleep(0.0);
    }
    Log(Checksum);
}
