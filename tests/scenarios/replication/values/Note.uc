class Note extends Object;
