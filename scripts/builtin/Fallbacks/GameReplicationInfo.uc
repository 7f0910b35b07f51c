// For a game whose Engine lacks this class.
class GameReplicationInfo extends Actor;
