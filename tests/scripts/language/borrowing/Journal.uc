class Journal extends Ledger;

function int Read() { return Super.Read() + 100; }
