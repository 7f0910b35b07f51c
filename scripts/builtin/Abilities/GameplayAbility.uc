// Something that a player can do. An ability is a class and is never instantiated: its defaults
// are the rules, and all that changes is kept by the AbilitySystem, where it replicates.
class GameplayAbility extends Object
    abstract;

var name CostAttribute;
var float Cost;                 // taken from that attribute's base value
var float Cooldown;             // seconds from one activation to the next
var array<name> RequiredTags;   // the user must have all of these...
var array<name> BlockedByTags;  // ...and none of these
var name Montage;               // an animation; the ability can be cancelled while it plays
var name TriggerTag;            // if set, only AbilitySystem.SendEvent activates it

// What the ability does, once it is paid for. This runs on the owner and then on the server.
// False takes everything back, the cost and the cooldown too. Target is whatever the client
// named, or None, so check its range here.
static function bool Activate(AbilitySystem Source, AbilitySystem Target)
{
    return true;
}

// Called by CancelAbility, to clean up. False refuses, and the montage plays on.
static function bool Cancel(AbilitySystem Source)
{
    return true;
}
