class Arena extends GameInfo;

var int TimeLimit;

event InitGame(string Options, out string Error)
{
    Super.InitGame(Options, Error);
    TimeLimit = int(ParseOption(Options, "TimeLimit"));
}
