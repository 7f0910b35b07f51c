// Killed by an actor that took the victim's place.
class Gibbed extends DamageType
    abstract;
