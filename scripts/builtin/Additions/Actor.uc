// What uscript adds to Actor, in the built-in Engine and in a game's own alike.
// A script that declares one of these names keeps its own.
class Actor;

// Beyond this squared distance from a client's viewpoint, the actor is not relevant to it.
var float NetCullDistanceSquared;

// True while GotoStateSince replays what is in the past. Guard one-off effects with it.
var const bool bCatchingUp;

// On a client: a `repnotify` variable has arrived.
simulated event ReplicatedEvent(name VarName);

// These start something as of Since, a stamp of Level.ServerTime, on this machine alone.
// The first two return false, and start nothing, if it would be over already.
native final function bool PlaySoundSince(Sound S, float Since);
native final function bool PlayAnimSince(name Sequence, float Since, optional float Rate);
native final function LoopAnimSince(name Sequence, float Since, optional float Rate);
native final function GotoStateSince(name NewState, float Since, optional name Label);

// Like Rand, but the same on all machines that gave GotoStateSince the same stamp.
native final function int SharedRand(int Max);

// Writes the `event` line of the trace.
private native final function TraceEvent(name EventName);

defaultproperties
{
    NetCullDistanceSquared=225000000
}
