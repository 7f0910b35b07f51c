// A placeholder for an asset: it has a name and nothing else.
class Material extends Object;
