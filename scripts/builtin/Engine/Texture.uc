// A placeholder for an asset.
class Texture extends Material;
