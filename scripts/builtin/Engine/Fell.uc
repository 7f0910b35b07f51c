// Killed by a fall.
class Fell extends DamageType
    abstract;
