class Ship extends Actor;

var int Fleet, X, Y;
