// A placeholder for an asset.
class SkeletalMesh extends Mesh;
