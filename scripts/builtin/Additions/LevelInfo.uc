// What uscript adds to LevelInfo.
class LevelInfo;

// The shared clock: this machine's estimate of the server's TimeSeconds.
var const float ServerTime;

// On a client: how many seconds behind ServerTime it shows the actors that are bNetInterpolate.
var const float InterpolationDelay;
// On a client: above 0, that delay is this, and does not adapt to the link.
var float FixedInterpolationDelay;
// On the server: the level that comes next, and the seconds until it starts.
var string NextURL;
var float NextSwitchCountdown;

// Ends this level and starts that of the URL, as in "Arena?Game=Duel". The clients follow.
event ServerTravel(string URL, optional bool bItems)
{
    if (NextURL == "")
        NextURL = URL;
}
