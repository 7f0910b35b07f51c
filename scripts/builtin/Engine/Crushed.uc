// Killed by something heavy.
class Crushed extends DamageType
    abstract;
