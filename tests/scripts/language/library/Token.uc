class Token extends Object;

var config int Saved;
var int Unsaved;
