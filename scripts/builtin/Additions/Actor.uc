// What uscript adds to Actor, in the built-in Engine and in a game's own alike.
// A script that declares one of these names keeps its own.
class Actor;

// A moment on the shared clock. Unlike a float of seconds, it stays exact on an old server.
struct SharedStamp
{
    var int Seconds, Nanoseconds;
};

// Clients that watch it follow the server's Location and Rotation smoothly, a little in the past.
var() bool bNetInterpolate;
// Beyond this squared distance from a client's viewpoint, the actor is not relevant to it.
var float NetCullDistanceSquared;

// True while GotoStateAt or GotoStateSince replays the past. Guard one-off effects with it.
var const bool bCatchingUp;

// The key of the prediction that spawned it, on the server and on that client. Else 0.
var const int SpawnKey;

// On a client: a `repnotify` variable has arrived.
simulated event ReplicatedEvent(name VarName);

// These start something as of Since, a stamp of Level.ServerTime, on this machine alone.
// The first two return false, and start nothing, if it would be over already.
native final function bool PlaySoundSince(Sound S, float Since);
native final function bool PlayAnimSince(name Sequence, float Since, optional float Rate);
native final function LoopAnimSince(name Sequence, float Since, optional float Rate);
native final function GotoStateSince(name NewState, float Since, optional name Label);

// The same, as of an exact stamp.
native final function bool PlaySoundAt(Sound S, SharedStamp Since);
native final function bool PlayAnimAt(name Sequence, SharedStamp Since, optional float Rate);
native final function LoopAnimAt(name Sequence, SharedStamp Since, optional float Rate);
native final function GotoStateAt(name NewState, SharedStamp Since, optional name Label);
// Like Rand, but the same on all machines that gave GotoStateAt or GotoStateSince the same stamp.
native final function int SharedRand(int Max);

// In a `predicted` function: its key, and the caller's Level.ServerTime at the call.
// Elsewhere: 0, and Level.ServerTime.
native final function int PredictionKey();
native final function float PredictionTime();

// PredictionTime(), exactly. SecondsSince is below 0 for a stamp that has not yet come.
native final function SharedStamp StampNow();
native final function float SecondsSince(SharedStamp Stamp);
native static final function SharedStamp StampAfter(SharedStamp Stamp, float Seconds);
native static final function float SecondsBetween(SharedStamp From, SharedStamp To);
// In a client's call: a Trace against the interpolated actors as that client saw them. Else: Trace.
native final function Actor RewindTrace(out Vector HitLocation, out Vector HitNormal, Vector TraceEnd,
    optional Vector TraceStart, optional bool bTraceActors, optional Vector Extent, optional out Material Material);
// On the owner: the server has answered a call, and the values have settled.
simulated event PredictionAccepted(name Call, int Key);
simulated event PredictionRejected(name Call, int Key);

// Runs a line as if it were typed, and gives what it prints.
native function string ConsoleCommand(string Command, optional bool bWriteToLog);

// Writes the `event` line of the trace.
private native final function TraceEvent(name EventName);

// What a step calls as `Drawn`. It has another name here, so that scripts may use that one.
private native final function bool DrawnInLastFrame(coerce string Text);

defaultproperties
{
    NetCullDistanceSquared=225000000
}
