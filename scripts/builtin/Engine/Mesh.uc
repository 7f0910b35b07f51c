// A placeholder for an asset. The scenario's [anims] table says how long its animations last.
class Mesh extends Object;
