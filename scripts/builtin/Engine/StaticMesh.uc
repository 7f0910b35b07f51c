// A placeholder for an asset.
class StaticMesh extends Object;
