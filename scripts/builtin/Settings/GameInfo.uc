// Data objects, for an Engine that does not declare them itself. They are plain objects, kept by
// name in packages. A saved package lasts as long as the machine's settings, and is no file.
class GameInfo;

native final function Object CreateDataObject(class ObjClass, string ObjName, string PackageName);
native final function Object LoadDataObject(class ObjClass, string ObjName, string PackageName);
native final function bool DeleteDataObject(class ObjClass, string ObjName, string PackageName);
native final iterator function AllDataObjects(class ObjClass, out Object Obj, string PackageName);
native final function bool SavePackage(string PackageName);
native final function bool DeletePackage(string PackageName);
