// For a game whose Engine lacks this class.
class Pawn extends Actor;
