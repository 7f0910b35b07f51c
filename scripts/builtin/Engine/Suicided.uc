// Killed by oneself.
class Suicided extends DamageType
    abstract;
