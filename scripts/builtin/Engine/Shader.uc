// A placeholder for an asset.
class Shader extends Material;
