// Killed by a pawn that took the victim's place.
class DamTypeTelefragged extends DamageType
    abstract;
