// A plain object for a window to write to.
class Ledger extends Object;

var int Total;
