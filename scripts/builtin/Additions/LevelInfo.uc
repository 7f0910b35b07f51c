// What uscript adds to LevelInfo.
class LevelInfo;

// The shared clock: this machine's estimate of the server's TimeSeconds.
var const float ServerTime;
