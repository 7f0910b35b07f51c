class Shared extends Object;

var int Size;
