// What the [Public] sections of .int files list, for an Engine that does not declare this itself.
class Actor;

// The entry numbered Num among those whose MetaClass is ClassName or a subclass. Past the last: "".
native final function string GetNextInt(string ClassName, int Num);
native final function GetNextIntDesc(string ClassName, int Num, out string Entry, out string Description);

// All of those entries at once.
native static final function GetAllInt(string MetaClass, out array<string> Entries);
native static final function GetAllIntDesc(string MetaClass, out array<string> Entry, out array<string> Description);
